import { equalBytes } from "@noble/curves/utils.js";
import { bytesToHex } from "@noble/hashes/utils.js";

import { invalid, QuorateError, quote } from "../error.js";
import type { Forensics, Protocol, Scheme } from "../schemes/table.js";
import { requireBytes } from "../wire.js";
import { checkBody, fingerprint, forensics } from "./body.js";
import { type CommitteeFile, type KeyRecord, readFile } from "./file.js";
import { checkEndorsements, checkSuccession } from "./signatures.js";
import { absent, size, weights } from "./weights.js";

/** A member that holds keys. */
export interface Member {
  readonly id: number;
  /** Its operator's Ed25519 key, in hex. */
  readonly operator: string;
  /** What it counts for in `n`, `t` and every quorum. */
  readonly weight: number;
}

/** A key's name, scheme and settings. */
export interface KeySpec {
  readonly name: string;
  readonly scheme: Scheme;
  readonly quorum: number;
  readonly approvals: "signed" | "mac";
  readonly forensics: Forensics;
  /** Whether this ECDSA key signs 32-byte digests, with a recovery id, instead of messages. */
  readonly digests: boolean;
  /** How the members sign under this shared ECDSA key. Other keys have none. */
  readonly protocol: Protocol | null;
  /** Whether this common key came to the committee from where someone may have read it. */
  readonly exposed: boolean;
}

/** Does the cheap checks, so that a file that nobody asked for is refused before any curve arithmetic. */
function readBody(content: Uint8Array | string): CommitteeFile {
  if (typeof content !== "string") requireBytes({ "a committee file that is not a string": content });
  const file = readFile(content);
  checkBody(file);
  if (!equalBytes(fingerprint(file), file.fingerprint)) {
    throw invalid("committee", "the field `fingerprint` is not the hash of the rest; get a fresh copy");
  }
  return file;
}

/** A committee's members and public keys in one epoch, signed by its operators. */
export class Committee {
  readonly #file: CommitteeFile;
  /** The hash of everything but the signatures, in hex. */
  readonly fingerprint: string;
  /** The operators' own text: escape it before showing it. */
  readonly name: string;
  readonly epoch: bigint;
  /** The fingerprint of the committee that handed over to this one. */
  readonly previous: string | null;
  /** The chain on whose log it was made. This too is the operators' text. */
  readonly chain: string | null;
  /** What its set-up accepted as an enclave. */
  readonly enclave: "software" | "simulation" | "dcap";
  /** `n`: what the members weigh, including those left out. */
  readonly size: number;
  /** `t`: how much weight may be faulty. */
  readonly faults: number;
  /** How much weight may have failed to sign it. */
  readonly absent: number;
  /** By rising id. */
  readonly members: readonly Member[];
  /** The ids of the members that set-up left out. */
  readonly leftOut: readonly number[];
  /** By rising name. */
  readonly keys: readonly KeySpec[];

  private constructor(file: CommitteeFile) {
    checkEndorsements(file);
    this.#file = file;
    this.fingerprint = bytesToHex(file.fingerprint);
    this.name = file.name;
    this.epoch = file.epoch;
    this.previous = file.previous && bytesToHex(file.previous);
    this.chain = file.terms?.chain ?? null;
    this.enclave = file.enclave;
    this.size = size(file);
    this.faults = file.faults;
    this.absent = absent(file);
    const weightBy = weights(file);
    this.members = file.members.map(({ id, operator }) => ({
      id,
      operator: bytesToHex(operator),
      weight: weightBy.get(id) ?? 1,
    }));
    this.leftOut = [...file.left_out];
    this.keys = file.keys.map((key) => ({
      name: key.name,
      scheme: key.scheme,
      quorum: key.quorum,
      approvals: key.approvals,
      forensics: forensics(key),
      digests: key.digests,
      protocol: key.protocol,
      exposed: file.terms?.exposed.includes(key.name) ?? false,
    }));
  }

  /**
   * Reads a `committee.json`, which may come from anyone, and refuses any but the committee with this
   * fingerprint. Get the fingerprint from the operators, over a channel that you trust.
   */
  static pin(file: Uint8Array | string, fingerprint: string): Committee {
    if (typeof fingerprint !== "string") throw new TypeError("fingerprint must be a string");
    const pinned = /^(?:0x)?([\da-f]{64})$/i.exec(fingerprint.trim())?.[1]?.toLowerCase();
    if (!pinned) throw invalid("fingerprint", "it is not 64 hex digits");
    const body = readBody(file);
    const found = bytesToHex(body.fingerprint);
    if (found !== pinned) {
      throw new QuorateError("other-committee", `this is committee ${found}, and not the pinned ${pinned}`);
    }
    return new Committee(body);
  }

  /** Reads any `committee.json`, to inspect it. **Anyone can make one that parses**, so trust none of its keys. */
  static unpinned(file: Uint8Array | string): Committee {
    return new Committee(readBody(file));
  }

  /**
   * Gives the committee of the next epoch, if operators who weigh `n-t` in this one have signed that it follows.
   * Their signatures are in one succession, or in several as `quorate succeed` writes them.
   */
  follow(file: Uint8Array | string, ...successions: Uint8Array[]): Committee {
    for (const succession of successions) requireBytes({ succession });
    const next = readBody(file);
    checkSuccession(this.#file, next, successions);
    return new Committee(next);
  }

  /** @internal */
  record(name: string): KeyRecord {
    if (typeof name !== "string") throw new TypeError("a key's name must be a string");
    const record = this.#file.keys.find((key) => key.name === name);
    if (record) return record;
    const known = this.#file.keys.map((key) => key.name).join(", ");
    throw new QuorateError("unknown-key", `the committee has no key named ${quote(name)}; it has: ${known}`);
  }
}
