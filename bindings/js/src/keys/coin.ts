import { bytesToNumberBE } from "@noble/curves/utils.js";
import { concatBytes } from "@noble/hashes/utils.js";

import type { Committee } from "../committee/committee.js";
import { invalid, notValid, unsupported } from "../error.js";
import { hash32, streamBlock } from "../hash.js";
import { blsInG1 } from "../schemes/bls.js";
import { decodePoint, isVerificationKey } from "../schemes/ristretto.js";
import type { CoinFamily, Decoder, Scheme, Verifier } from "../schemes/table.js";
import { requireBytes, requireU64, u64 } from "../wire.js";
import { inBytes, inCommittee, inRaw, PublicKey, type Source } from "./public-key.js";

// A BLS coin's proof is a signature of the toss. The other coins have a key, and nothing to verify with it.
const DECODERS: Record<CoinFamily, Decoder<Partial<Verifier>>> = {
  "bls-coin": blsInG1("QUORATE-COIN-V01-CS01-with-BLS12381G1_XMD:SHA-256_SSWU_RO_"),
  "ristretto-coin": { key: (raw) => decodePoint(raw) && {}, isVerificationKey },
  hmac: { key: (raw) => (raw.length === 0 ? {} : undefined) },
};

/** A key that the committee tosses coins with. */
export class CoinKey extends PublicKey<Partial<Verifier>> {
  private constructor(source: Source) {
    super(source, DECODERS, "does not toss coins; choose a coin key");
  }

  /** The committee's key of this name. This checks every member's point, so keep the result. */
  static of(committee: Committee, name: string): CoinKey {
    return new CoinKey(inCommittee(committee, name));
  }

  /** Reads what `toBytes` or `quorate pubkey --format quorate` wrote. */
  static fromBytes(bytes: Uint8Array): CoinKey {
    return new CoinKey(inBytes(bytes));
  }

  /** Takes a key in its scheme's standard encoding. */
  static fromRaw(scheme: Scheme, raw: Uint8Array): CoinKey {
    return new CoinKey(inRaw(scheme, raw));
  }

  /** Checks a BLS coin's proof, and gives the coin's 32 bytes. The label and the number name the toss. */
  verify(label: Uint8Array, number: number | bigint, proof: Uint8Array): Uint8Array {
    requireBytes({ label, proof });
    const toss = concatBytes(u64(requireU64("number", number, 0n)), label);
    if (!this.decoded.verify) throw unsupported(this.scheme, "has no proofs; only the BLS coins do");
    if (!this.decoded.verify(toss, proof)) throw notValid("proof", "it is not this key's proof of this toss");
    return hash32("bls coin", proof);
  }

  /** A BLS key as the Solidity library takes it. */
  toEip2537(): Uint8Array {
    if (!this.decoded.toEip2537) throw unsupported(this.scheme, "has no EIP-2537 form; only BLS keys do");
    return this.decoded.toEip2537();
  }
}

/** One of `0` to `choices - 1`, each exactly as likely, and the same one that the members pick. */
export function pick(coin: Uint8Array, choices: number): number;
export function pick(coin: Uint8Array, choices: bigint): bigint;
export function pick(coin: Uint8Array, choices: number | bigint): number | bigint {
  requireBytes({ coin });
  if (coin.length !== 32) throw invalid("coin", `it has ${coin.length} bytes, and a coin has 32`);
  const count = requireU64("choices", choices, 1n);
  // A draw from the last, incomplete run of `choices` numbers would favour small results.
  const bound = ((1n << 64n) / count) * count;
  for (let index = 0; ; index++) {
    const draw = bytesToNumberBE(streamBlock(index, "coin pick", coin, u64(count)).subarray(0, 8));
    if (draw < bound) return typeof choices === "number" ? Number(draw % count) : draw % count;
  }
}
