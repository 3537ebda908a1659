// A committee's canonical body: all that its fingerprint covers, and the rules that it must keep.

import { equalBytes } from "@noble/curves/utils.js";
import { bytesToHex, concatBytes, utf8ToBytes } from "@noble/hashes/utils.js";

import { invalid, quote, unsupported } from "../error.js";
import { hash32 } from "../hash.js";
import { checkLimit, limits } from "../limits.js";
import { type Forensics, ROWS } from "../schemes/table.js";
import { list, optional, sized, text, u16, u64, u8 } from "../wire.js";
import {
  APPROVALS,
  type CommitteeFile,
  ENCLAVES,
  FORENSICS,
  type KeyRecord,
  PROTOCOLS,
  TCB_STATUSES,
  type Terms,
} from "./file.js";
import { seated, size, weightOf } from "./weights.js";

const LONGEST_PUBLIC_KEY = 4096;
const SEED_COMMITMENT_LENGTH = 32;
const CHAIN_CODE_LENGTH = 32;
const POINT_LENGTH = 33;
const MOST_ECDSA_SIGNERS = 255;

/** The first release gave a split coin without proofs the name and the code of `direct`. */
export function forensics(key: KeyRecord): Forensics {
  return key.forensics === "direct" && ROWS[key.scheme].forensics?.includes("none") ? "none" : key.forensics;
}

export function isRising(values: readonly number[] | readonly string[]): boolean {
  return values.every((value, index) => index === 0 || (values[index - 1] ?? value) < value);
}

function need(holds: boolean, problem: string): void {
  if (!holds) throw invalid("committee", problem);
}

/** Checks all that needs no curve arithmetic. */
export function checkBody(file: CommitteeFile): void {
  const listed = checkMembers(file);
  const [n, t] = [size(file), file.faults];
  checkLimit("units of weight", n, limits.members);
  checkLimit("bytes in a name", utf8ToBytes(file.name).length, limits.name);
  need(2 * t < n, `t = ${t} needs n of at least ${2 * t + 1}, and it has ${n}`);
  need(weightOf(file, file.left_out) <= t, "more members are left out than may be faulty");
  need(
    (file.previous === null) === (file.epoch === 1n),
    "every epoch but the first names its previous committee",
  );
  const keys = file.members.flatMap((member) => [member.operator, member.validity]).map(bytesToHex);
  need(new Set(keys).size === keys.length, "an operator key or a validity key repeats");
  need(isRising(file.keys.map((key) => key.name)), "its key names repeat, or are not in rising order");
  for (const key of file.keys) checkKey(file, key);
  if (file.terms) checkTerms(file, file.terms, listed);
}

/** Gives the ids of all members, with and without a seat. */
function checkMembers(file: CommitteeFile): Set<number> {
  const count = file.members.length + file.left_out.length;
  checkLimit("members", count, limits.members);
  const listed = new Set([...seated(file), ...file.left_out]);
  need(
    isRising(seated(file)) && isRising(file.left_out) && listed.size === count,
    "its member ids repeat, or are not in rising order",
  );
  const weights = file.terms?.weights ?? [];
  if (weights.length === 0) return listed;
  need(weights.length === count, "each member needs one weight");
  need(
    weights.some((weight) => weight !== 1),
    "it lists weights, though all are 1",
  );
  need(
    weights.every((weight) => weight >= 1 && weight <= file.faults),
    "a member weighs nothing, or more than may be faulty",
  );
  return listed;
}

function checkKey(file: CommitteeFile, key: KeyRecord): void {
  const { name, scheme, quorum } = key;
  if (!/^[\w.-]{1,64}$/.test(name)) {
    throw invalid("key name", `${quote(name)} is not 1 to 64 letters, digits, '-', '_' or '.'`);
  }
  const [least, most] = [file.faults + 1, size(file) - file.faults];
  if (quorum < least || quorum > most) {
    throw invalid("quorum", `key ${name} has ${quorum}, and needs from t+1 = ${least} to n-t = ${most}`);
  }
  const {
    verificationLength,
    forensics: choices = ["direct"],
    takesDigests,
    takesProtocol,
    isInteractive,
  } = ROWS[scheme];
  if (key.approvals === "mac" && verificationLength) {
    throw unsupported(scheme, "has no approvals; only common keys can choose MACs");
  }
  if (!choices.includes(forensics(key))) throw unsupported(scheme, `takes forensics ${choices.join(" or ")}`);
  if (key.digests && !takesDigests) throw unsupported(scheme, "cannot sign digests; only ECDSA keys can");
  if (takesProtocol && !key.protocol) throw unsupported(scheme, `needs a protocol: ${PROTOCOLS.join(", ")}`);
  if (key.protocol && !takesProtocol) {
    throw unsupported(scheme, "has no protocol to choose; only shared ECDSA keys do");
  }
  if (isInteractive) checkSigners(file, key);
  need(isExtendedRightly(key), `key ${name}'s extended key does not fit its public key`);
  const expected = verificationLength
    ? verificationLength * weightOf(file, seated(file))
    : SEED_COMMITMENT_LENGTH;
  need(
    key.verification.length === expected && key.public_key.length <= LONGEST_PUBLIC_KEY,
    `key ${name} has a wrong length in its public key or its verification`,
  );
}

function checkSigners(file: CommitteeFile, { name, scheme, quorum, protocol }: KeyRecord): void {
  if (quorum < 2) throw invalid("quorum", `key ${name} has 1, and an interactive key needs at least 2`);
  const signers = protocol === "djnpo" ? 2 * quorum - 1 : quorum;
  const most = Math.min(size(file), protocol ? MOST_ECDSA_SIGNERS : Infinity);
  if (signers > most) {
    throw invalid("quorum", `key ${name} would take ${signers} signers, and can have at most ${most}`);
  }
  if (file.terms?.weights.length) throw unsupported(scheme, "is interactive, and cannot have weights");
}

/** An extended key is a chain code and a compressed point. That point is the public key, or under BIP-340 ends in it. */
function isExtendedRightly(key: KeyRecord): boolean {
  const { derivesKeys, family } = ROWS[key.scheme];
  if (!derivesKeys) return key.extended_key.length === 0;
  const point = key.extended_key.subarray(CHAIN_CODE_LENGTH);
  const isCompressed = point.length === POINT_LENGTH && (point[0] === 2 || point[0] === 3);
  return isCompressed && equalBytes(key.public_key, family === "bip340" ? point.subarray(1) : point);
}

function checkTerms(file: CommitteeFile, terms: Terms, listed: Set<number>): void {
  // Any two sets of `n - absent` operators then share more than `t`, so one of those is honest.
  need(
    terms.absent <= file.faults && 2 * terms.absent + file.faults < size(file),
    "its `absent` would let one roster end in two committees",
  );
  need(weightOf(file, file.left_out) <= terms.absent, "more members are left out than may be absent");
  need(
    terms.left_out_operators.length === file.left_out.length,
    "each member that is left out needs one operator key",
  );
  const common = file.keys.filter((key) => !ROWS[key.scheme].verificationLength).map((key) => key.name);
  need(
    isRising(terms.exposed) && terms.exposed.every((name) => common.includes(name)),
    "its exposed keys are not common keys of its own, in rising order",
  );
  const pinned = terms.ppids.map((pin) => pin.member);
  need(
    isRising(pinned) && pinned.every((id) => listed.has(id)),
    "its PPIDs are not its members', in rising order",
  );
  need(
    terms.advisories.every((id) => /^[A-Z\d-]{1,64}$/.test(id)),
    "an advisory's id is not 1 to 64 capital letters, digits or '-'",
  );
  need(utf8ToBytes(terms.chain ?? "").length <= limits.name, "its chain's name is too long");
}

const code = (names: readonly string[], name: string): Uint8Array => u8(names.indexOf(name) + 1);
const raw = (bytes: Uint8Array): Uint8Array => bytes;

function writeKey(key: KeyRecord): Uint8Array {
  return concatBytes(
    text(key.name),
    u8(ROWS[key.scheme].code),
    u16(key.quorum),
    code(APPROVALS, key.approvals),
    code(FORENSICS, key.forensics === "none" ? "direct" : key.forensics),
    u8(Number(key.digests)),
    key.protocol ? code(PROTOCOLS, key.protocol) : new Uint8Array(),
    sized(key.public_key),
    sized(key.verification),
    key.extended_key,
  );
}

function writeTerms(terms: Terms): Uint8Array {
  return concatBytes(
    u16(terms.absent),
    list(terms.left_out_operators, raw),
    list(terms.exposed, text),
    list(terms.ppids, (pin) => concatBytes(u16(pin.member), pin.ppid)),
    list(terms.tcb_statuses, (status) => code(TCB_STATUSES, status)),
    list(terms.advisories, text),
    optional(terms.chain, text),
    list(terms.weights, u16),
  );
}

export function fingerprint(file: CommitteeFile): Uint8Array {
  const body = concatBytes(
    text(file.name),
    u64(file.epoch),
    optional(file.previous, raw),
    file.roster,
    code(ENCLAVES, file.enclave),
    u16(file.faults),
    list(file.members, (member) => concatBytes(u16(member.id), member.operator, member.validity)),
    list(file.left_out, u16),
    list(file.keys, writeKey),
    file.terms ? writeTerms(file.terms) : new Uint8Array(),
  );
  return hash32("committee", body);
}
