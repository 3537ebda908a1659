// What keys of every purpose share: where they come from, and their encodings.

import { concatBytes } from "@noble/hashes/utils.js";

import type { Committee } from "../committee/committee.js";
import { findName } from "../committee/file.js";
import { invalid, quote, unsupported } from "../error.js";
import { type Decoder, type Family, ROWS, type Scheme, SCHEMES } from "../schemes/table.js";
import { opening, Reader, requireBytes, u8 } from "../wire.js";

const MAGIC = "QRpk";

/** A key that has not been decoded yet. */
export interface Source {
  readonly scheme: Scheme;
  readonly digests: boolean;
  readonly raw: Uint8Array;
  /** If it comes from a committee, its members' verification keys. */
  readonly verification?: Uint8Array;
}

export function inCommittee(committee: Committee, name: string): Source {
  const { scheme, digests, public_key: raw, verification } = committee.record(name);
  // Only those who take part in a job use an interactive key's verification keys, so Rust's client reads none.
  return ROWS[scheme].isInteractive ? { scheme, digests, raw } : { scheme, digests, raw, verification };
}

export function inBytes(bytes: Uint8Array): Source {
  requireBytes({ bytes });
  const reader = new Reader("public key", MAGIC, bytes);
  const code = reader.number(1);
  const scheme = SCHEMES.find((name) => ROWS[name].code === code);
  if (!scheme) throw invalid("scheme", `number ${code} is unknown to this release`);
  const flag = reader.number(1);
  if (flag > 1) throw reader.invalid("a flag is neither 0 nor 1");
  return { scheme, digests: flag === 1, raw: reader.rest() };
}

export function inRaw(name: Scheme, raw: Uint8Array): Source {
  if (typeof name !== "string") throw new TypeError("scheme must be a string");
  requireBytes({ raw });
  const scheme = findName(SCHEMES, name);
  if (!scheme) throw invalid("scheme", `${quote(name)} is not one of: ${SCHEMES.join(", ")}`);
  return { scheme, digests: false, raw };
}

/** A key's public part. It stays the same when the key is handed over to another committee. */
export abstract class PublicKey<Decoded> {
  readonly #raw: Uint8Array;
  protected readonly decoded: Decoded;
  readonly scheme: Scheme;
  /** Whether this ECDSA key signs 32-byte digests, with a recovery id, instead of messages. */
  readonly digests: boolean;

  /** `decoders` has the families of one purpose, and `otherwise` says what a key of another cannot do. */
  protected constructor(source: Source, decoders: { [F in Family]?: Decoder<Decoded> }, otherwise: string) {
    const { scheme, digests, verification = new Uint8Array() } = source;
    const { family, takesDigests, verificationLength: step } = ROWS[scheme];
    const decoder = decoders[family];
    if (!decoder) throw unsupported(scheme, otherwise);

    // A copy, since the caller may reuse its buffer.
    this.#raw = new Uint8Array(source.raw);
    const decoded = digests && !takesDigests ? undefined : decoder.key(this.#raw, digests);
    if (decoded === undefined) throw invalid("public key", `these bytes are not a ${scheme} key`);
    for (let start = 0; step && start < verification.length; start += step) {
      if (!decoder.isVerificationKey?.(verification.subarray(start, start + step))) {
        throw invalid("committee", "a verification key is not a valid point");
      }
    }
    this.decoded = decoded;
    this.scheme = scheme;
    this.digests = digests;
  }

  /** The key in its scheme's standard encoding, as `quorate pubkey` prints it. */
  toRaw(): Uint8Array {
    return this.#raw.slice();
  }

  /** An encoding that names the scheme, as `quorate pubkey --format quorate` writes it. */
  toBytes(): Uint8Array {
    return concatBytes(opening(MAGIC), u8(ROWS[this.scheme].code), u8(Number(this.digests)), this.#raw);
  }
}
