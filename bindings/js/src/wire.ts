// The binary encoding: big-endian integers, and byte strings behind a 32-bit length.

import { bytesToNumberBE, equalBytes, numberToBytesBE } from "@noble/curves/utils.js";
import { concatBytes, isBytes, utf8ToBytes } from "@noble/hashes/utils.js";

import { invalid, type QuorateError, unknownVersion } from "./error.js";

export const u8 = (value: number): Uint8Array => Uint8Array.of(value);
export const u16 = (value: number): Uint8Array => numberToBytesBE(value, 2);
export const u64 = (value: number | bigint): Uint8Array => numberToBytesBE(value, 8);

export function sized(bytes: Uint8Array): Uint8Array {
  return concatBytes(numberToBytesBE(bytes.length, 4), bytes);
}

export function text(value: string): Uint8Array {
  return sized(utf8ToBytes(value));
}

export function list<T>(entries: readonly T[], write: (entry: T) => Uint8Array): Uint8Array {
  return concatBytes(numberToBytesBE(entries.length, 4), ...entries.map(write));
}

export function optional<T>(value: T | null, write: (value: T) => Uint8Array): Uint8Array {
  return value === null ? u8(0) : concatBytes(u8(1), write(value));
}

/** How an object opens: four bytes that name it, and version 1. */
export function opening(magic: string): Uint8Array {
  return concatBytes(utf8ToBytes(magic), u8(1));
}

/** Reads an object from hostile bytes. What it gives are views of them. */
export class Reader {
  readonly #what: string;
  #rest: Uint8Array;

  constructor(what: string, magic: string, bytes: Uint8Array) {
    this.#what = what;
    this.#rest = bytes;
    if (!equalBytes(this.raw(4), utf8ToBytes(magic))) throw this.invalid(`it should begin with "${magic}"`);
    const version = this.number(1);
    if (version !== 1) throw unknownVersion(what, version, 1);
  }

  invalid(problem: string): QuorateError {
    return invalid(this.#what, problem);
  }

  raw(length: number): Uint8Array {
    if (length > this.#rest.length) throw this.invalid("it is cut short");
    const head = this.#rest.subarray(0, length);
    this.#rest = this.#rest.subarray(length);
    return head;
  }

  number(width: 1 | 2 | 4): number {
    return Number(bytesToNumberBE(this.raw(width)));
  }

  count(limit: number): number {
    const count = this.number(4);
    if (count > limit) throw this.invalid(`it holds a length of ${count} where the limit is ${limit}`);
    return count;
  }

  sized(limit: number): Uint8Array {
    return this.raw(this.count(limit));
  }

  rest(): Uint8Array {
    return this.raw(this.#rest.length);
  }

  finish(): void {
    if (this.#rest.length > 0) throw this.invalid(`${this.#rest.length} bytes follow its end`);
  }
}

/** Strings are refused and not converted, since `"0xab"` could mean one byte or four. */
export function requireBytes(values: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(values)) {
    if (!isBytes(value)) throw new TypeError(`${name} must be a Uint8Array`);
  }
}

export function requireU64(name: string, value: number | bigint, least: bigint): bigint {
  if (typeof value !== "bigint" && !Number.isSafeInteger(value)) {
    throw new TypeError(`${name} must be a bigint, or a whole number below 2^53`);
  }
  const whole = BigInt(value);
  if (whole < least || whole >= 1n << 64n) throw new RangeError(`${name} must be from ${least} to 2^64 - 1`);
  return whole;
}
