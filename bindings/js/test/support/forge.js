// What a hostile committee or sender can write: files that break the rules, and are validly signed.
// It follows `docs/formats.md`, and shares no code with the package.

import { createHash, createPrivateKey, sign } from "node:crypto";

import { ed25519 } from "@noble/curves/ed25519.js";
import { numberToBytesBE } from "@noble/curves/utils.js";

import { askRust, hex } from "./rust.js";

export const join = (...parts) => Buffer.concat(parts.flat(Infinity).map((part) => Buffer.from(part)));
export const number = (width, value) => numberToBytesBE(BigInt.asUintN(8 * width, BigInt(value)), width);
export const sized = (bytes) => join(number(4, Buffer.byteLength(bytes)), bytes);
const list = (entries, write) => join(number(4, entries.length), entries.map(write));
const optional = (value, write) => (value == null ? number(1, 0) : join(number(1, 1), write(value)));
const unhex = (text) => Buffer.from(text, "hex");
const short = (value) => number(2, value);

export function hash(domain, ...fields) {
  const all = [`quorate/1/${domain}`, ...fields].map((field) => [number(8, Buffer.byteLength(field)), field]);
  return createHash("sha512").update(join(all)).digest();
}

export const schemes = askRust([["schemes"]])[0].ok.map(([name, code, purpose]) => ({ name, code, purpose }));

const CODES = {
  __proto__: null,
  ...Object.fromEntries(schemes.map(({ name, code }) => [name, code])),
  ...{
    software: 1,
    simulation: 2,
    dcap: 3,
    signed: 1,
    mac: 2,
    direct: 1,
    none: 1,
    combinatorial: 2,
    proved: 3,
  },
  ...{ uptodate: 1, swhardeningneeded: 2, configurationneeded: 3, configurationandswhardeningneeded: 4 },
  ...{ outofdate: 5, outofdateconfigurationneeded: 6 },
  ...{ cggmp: 1, dkls: 2, djnpo: 3 },
};
const code = (name) => number(1, CODES[name.toLowerCase()] ?? 0);

export const isInteractive = (scheme) => [20, 21, 22, 23].includes(code(scheme)[0]);
export const takesProtocol = (scheme) => [22, 23].includes(code(scheme)[0]);

export const publicKey = (scheme, raw, digests = 0) =>
  join("QRpk\x01", code(scheme), number(1, digests), raw);

// As in the golden files, an operator's seed is 32 bytes of its id.
const seed = (id) => Buffer.alloc(32, id % 256);
export const operator = (id) => hex(ed25519.getPublicKey(seed(id)));
const signers = new Map();

export function identity(id) {
  const key = join(unhex("302e020100300506032b657004220420"), seed(id));
  if (!signers.has(id)) signers.set(id, createPrivateKey({ key, format: "der", type: "pkcs8" }));
  return signers.get(id);
}

export const signAs = (id, statement) => sign(null, statement, identity(id));

function body({ terms, ...file }) {
  const key = (key) => [
    [sized(key.name), code(key.scheme), short(key.quorum), code(key.approvals), code(key.forensics)],
    [number(1, key.digests), takesProtocol(key.scheme) ? code(key.protocol ?? "") : []],
    [sized(unhex(key.public_key)), sized(unhex(key.verification.join(""))), unhex(key.extended_key ?? "")],
  ];
  const first = join(
    [sized(file.name), number(8, file.epoch), optional(file.previous, unhex), unhex(file.roster)],
    [code(file.enclave), short(file.faults)],
    list(file.members, (member) => [short(member.id), unhex(member.operator), unhex(member.validity)]),
    list(file.left_out, short),
    list(file.keys, key),
  );
  if (!terms) return first;
  return join(
    [first, short(terms.absent), list(terms.left_out_operators, unhex), list(terms.exposed, sized)],
    list(terms.ppids, (pin) => [short(pin.member), unhex(pin.ppid)]),
    [list(terms.tcb_statuses, code), list(terms.advisories, sized), optional(terms.chain, sized)],
    list(terms.weights ?? [], short),
  );
}

/** Gives the fields their true fingerprint, and each listed signer's signature of it. */
export function endorse(fields) {
  const fingerprint = hash("committee", body(fields)).subarray(0, 32);
  const statement = hash("committee endorsement", fingerprint);
  const signatures = fields.signatures.map(({ member }) => ({
    member,
    signature: hex(signAs(member, statement)),
  }));
  return { ...fields, fingerprint: hex(fingerprint), signatures };
}

/** JSON, in which a `bigint` is a number. */
export function toFile(fields) {
  const marked = JSON.stringify(fields, (_, value) => (typeof value === "bigint" ? `<${value}>` : value));
  return Buffer.from(marked.replace(/"<(\d+)>"/g, "$1"));
}

export function succession(old, next, ids) {
  const fingerprints = [old, next].map((fields) => unhex(fields.fingerprint));
  const statement = hash("succession", ...fingerprints);
  return join(
    "QRsu\x01",
    fingerprints,
    list(ids, (id) => [short(id), signAs(id, statement)]),
  );
}
