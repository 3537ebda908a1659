// The fields of `committee.json`, each checked on its own.

import { hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";

import { attempt, invalid, quote, unknownVersion } from "../error.js";
import { checkLimit, limits } from "../limits.js";
import { SCHEMES } from "../schemes/table.js";
import {
  boolean,
  Cursor,
  list,
  nullable,
  object,
  record,
  type Shape,
  string,
  u16,
  u64,
  withDefault,
} from "./json.js";

const KIND = "quorate-committee";
const NEWEST_VERSION = 2;
const MOST_ADVISORIES = 256;

// Each name's code is its place here, counted from 1.
export const ENCLAVES = ["software", "simulation", "dcap"] as const;
export const APPROVALS = ["signed", "mac"] as const;
export const FORENSICS = ["direct", "combinatorial", "proved"] as const;
export const PROTOCOLS = ["cggmp", "dkls", "djnpo"] as const;
export const TCB_STATUSES = [
  "UpToDate",
  "SWHardeningNeeded",
  "ConfigurationNeeded",
  "ConfigurationAndSWHardeningNeeded",
  "OutOfDate",
  "OutOfDateConfigurationNeeded",
] as const;

/** One of `names`, in any letter case. `toLowerCase` alone would also turn the Kelvin sign into `k`. */
export function findName<Name extends string>(names: readonly Name[], text: string): Name | undefined {
  if (!/^[ -~]{1,64}$/.test(text)) return undefined;
  return names.find((name) => name.toLowerCase() === text.toLowerCase());
}

function oneOf<const Name extends string>(names: readonly Name[]): Shape<Name> {
  return (from) => {
    const text = from.string();
    const name = findName(names, text);
    if (!name) throw from.fail(`${quote(text)} is not one of: ${names.join(", ")}`);
    return name;
  };
}

function hex(length?: number, read: Shape<string> = string): Shape<Uint8Array> {
  return (from) => {
    const digits = read(from);
    const bytes = attempt(() => hexToBytes(digits));
    if (!bytes || bytes.length !== (length ?? bytes.length))
      throw from.fail("expected hex of the right length");
    return bytes;
  };
}

function positive<T extends number | bigint>(shape: Shape<T>): Shape<T> {
  return (from) => {
    const value = shape(from);
    if (value < 1) throw from.fail("it is 0, and must be at least 1");
    return value;
  };
}

const format: Shape<string> = (from) => {
  if (from.string() !== KIND) throw from.fail(`expected "${KIND}"`);
  return KIND;
};

/** Quorate writes it before the other fields, so a later version is refused by name and not for a new field. */
const version: Shape<number> = (from) => {
  const found = u64(from);
  if (found < 1 || found > NEWEST_VERSION) throw unknownVersion("committee", found, NEWEST_VERSION);
  return Number(found);
};

const id = positive(u16);

const key = record({
  name: string,
  scheme: oneOf(SCHEMES),
  quorum: positive(u16),
  approvals: oneOf(APPROVALS),
  forensics: oneOf([...FORENSICS, "none"]),
  digests: boolean,
  protocol: nullable(oneOf(PROTOCOLS)),
  public_key: hex(),
  extended_key: withDefault(hex(), new Uint8Array()),
  verification: hex(undefined, (from) => list(string, limits.members)(from).join("")),
});

const terms = record({
  absent: u16,
  left_out_operators: list(hex(32), limits.members),
  exposed: list(string, limits.keys),
  ppids: list(record({ member: id, ppid: hex(16) }), limits.members),
  tcb_statuses: list(oneOf(TCB_STATUSES), TCB_STATUSES.length),
  advisories: list(string, MOST_ADVISORIES),
  chain: nullable(string),
  weights: list(u16, limits.members),
});

const file = object({
  format,
  version,
  fingerprint: hex(32),
  name: string,
  epoch: positive(u64),
  previous: nullable(hex(32)),
  roster: hex(32),
  enclave: oneOf(ENCLAVES),
  faults: u16,
  members: list(record({ id, operator: hex(32), validity: hex(32) }), limits.members),
  left_out: list(id, limits.members),
  keys: list(key, limits.keys),
  terms: nullable(terms),
  signatures: list(record({ member: id, signature: hex(64) }), limits.members),
});

export type CommitteeFile = ReturnType<typeof file>;
export type KeyRecord = ReturnType<typeof key>;
export type Terms = ReturnType<typeof terms>;

/** It is UTF-8, unless a byte-order mark says UTF-16. */
export function readFile(content: Uint8Array | string): CommitteeFile {
  checkLimit("bytes in a committee file", content.length, limits.file);
  if (typeof content === "string") return readFile(utf8ToBytes(content));
  const opensWith = (first: number, second: number): boolean => content[0] === first && content[1] === second;
  const encoding = opensWith(0xff, 0xfe) ? "utf-16le" : opensWith(0xfe, 0xff) ? "utf-16be" : "utf-8";
  const cursor = new Cursor(new TextDecoder(encoding).decode(content));
  const fields = file(cursor);
  cursor.finish();
  if ((fields.terms !== null) !== fields.version > 1) {
    throw invalid("committee", "version 2 has the field `terms`, and version 1 does not");
  }
  return fields;
}
