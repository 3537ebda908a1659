// Reads JSON of a known shape, as Rust's `serde_json` does.
//
// `JSON.parse` would round an epoch above 2^53, keep the last of two fields of one name, and build whatever
// a hostile file nests. Here the shape drives the reading, so all else is refused at its first character.

import { attempt, invalid, type QuorateError, quote } from "../error.js";

export class Cursor {
  readonly #text: string;
  #position = 0;
  /** The field that is being read, for errors. */
  field = "";

  constructor(text: string) {
    this.#text = text;
  }

  fail(problem: string): QuorateError {
    let line = 1;
    for (let index = 0; index < this.#position; index++) if (this.#text[index] === "\n") line++;
    return invalid("committee", `${problem}, at line ${line}${this.field && `, field \`${this.field}\``}`);
  }

  #skipSpace(): void {
    const space = /[ \t\r\n]*/y;
    space.lastIndex = this.#position;
    space.test(this.#text);
    this.#position = space.lastIndex;
  }

  /** Takes `token`, if it is next. */
  take(token: string): boolean {
    this.#skipSpace();
    const found = this.#text.startsWith(token, this.#position);
    if (found) this.#position += token.length;
    return found;
  }

  expect(token: string): void {
    if (!this.take(token)) throw this.fail(`expected \`${token}\``);
  }

  /** Calls `read` for each entry of an object or a list that has been opened. */
  entries(close: string, read: () => void): void {
    if (this.take(close)) return;
    do read();
    while (this.take(","));
    if (!this.take(close)) throw this.fail(`expected \`,\` or \`${close}\``);
  }

  string(): string {
    if (!this.take('"')) throw this.fail("expected a string");
    let end = this.#position;
    while (end < this.#text.length && this.#text[end] !== '"') end += this.#text[end] === "\\" ? 2 : 1;
    const value = attempt(() => JSON.parse(this.#text.slice(this.#position - 1, end + 1)) as string);
    if (!value?.isWellFormed()) throw this.fail("a string has no end, a bad escape or a control character");
    this.#position = end + 1;
    return value;
  }

  unsigned(bits: 16 | 64): bigint {
    this.#skipSpace();
    const digits = /(?:0|[1-9]\d{0,19})(?![\d.eE])/y;
    digits.lastIndex = this.#position;
    const found = digits.exec(this.#text)?.[0];
    if (!found || BigInt(found) >> BigInt(bits)) throw this.fail(`expected a whole number below 2^${bits}`);
    this.#position = digits.lastIndex;
    return BigInt(found);
  }

  finish(): void {
    this.#skipSpace();
    if (this.#position < this.#text.length) throw this.fail("more text follows its end");
  }
}

export interface Shape<T> {
  (from: Cursor): T;
  /** What a field of this shape means if an object leaves it out. */
  readonly missing?: T;
}

export const string: Shape<string> = (from) => from.string();
export const u16: Shape<number> = (from) => Number(from.unsigned(16));
export const u64: Shape<bigint> = (from) => from.unsigned(64);

export const boolean: Shape<boolean> = (from) => {
  if (from.take("true")) return true;
  if (from.take("false")) return false;
  throw from.fail("expected `true` or `false`");
};

export function withDefault<T>(shape: Shape<T>, missing: T): Shape<T> {
  return Object.assign((from: Cursor) => shape(from), { missing });
}

export function nullable<T>(shape: Shape<T>): Shape<T | null> {
  return withDefault((from) => (from.take("null") ? null : shape(from)), null);
}

export function list<T>(shape: Shape<T>, limit: number): Shape<T[]> {
  return (from) => {
    const entries: T[] = [];
    from.expect("[");
    from.entries("]", () => {
      if (entries.length === limit) throw from.fail(`a list has more than ${limit} entries`);
      entries.push(shape(from));
    });
    return entries;
  };
}

type Fields<T> = { [Name in keyof T]: Shape<T[Name]> };

/** An object with exactly these fields, in any order. */
export function object<T>(fields: Fields<T>): Shape<T> {
  return (from) => {
    const shapes = new Map<string, Shape<unknown>>(Object.entries(fields));
    const values = new Map<string, unknown>();
    const outer = from.field;
    from.expect("{");
    from.entries("}", () => {
      const name = from.string();
      const shape = shapes.get(name);
      if (!shape) throw from.fail(`unknown field ${quote(name)}`);
      if (values.has(name)) throw from.fail(`the field \`${name}\` appears twice`);
      from.field = name;
      from.expect(":");
      values.set(name, shape(from));
      from.field = outer;
    });
    for (const [name, { missing }] of shapes) {
      if (values.has(name)) continue;
      if (missing === undefined) throw from.fail(`the field \`${name}\` is missing`);
      values.set(name, missing);
    }
    return Object.fromEntries(values) as T;
  };
}

/** Such an object, or its values as a list in the fields' order, which `serde` also takes. */
export function record<T>(fields: Fields<T>): Shape<T> {
  const byName = object(fields);
  return (from) => {
    if (!from.take("[")) return byName(from);
    const values = Object.entries<Shape<unknown>>(fields).map(([name, shape], index) => {
      if (index > 0) from.expect(",");
      return [name, shape(from)];
    });
    from.expect("]");
    return Object.fromEntries(values) as T;
  };
}
