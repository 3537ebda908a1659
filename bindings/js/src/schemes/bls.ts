// BLS signatures on BLS12-381, with the key in either group.

import { bls12_381 } from "@noble/curves/bls12-381.js";
import { numberToBytesBE } from "@noble/curves/utils.js";
import { concatBytes } from "@noble/hashes/utils.js";

import { attempt, invalid } from "../error.js";
import { requireBytes } from "../wire.js";
import type { Decoder, Verifier } from "./table.js";

type G1 = typeof bls12_381.G1.Point.BASE;
type G2 = typeof bls12_381.G2.Point.BASE;

// These read a compressed point of the subgroup. `fromBytes` alone would also take an uncompressed one.
const readG1 = (bytes: Uint8Array): G1 | undefined =>
  bytes.length === 48 ? attempt(() => bls12_381.G1.Point.fromBytes(bytes)) : undefined;
const readG2 = (bytes: Uint8Array): G2 | undefined =>
  bytes.length === 96 ? attempt(() => bls12_381.G2.Point.fromBytes(bytes)) : undefined;

function nonzero<P extends G1 | G2>(point: P | undefined): P | undefined {
  return point?.is0() ? undefined : point;
}

/** EIP-2537 pads each number to 64 bytes, and unlike the compressed form puts the real part first. */
function toEip2537(point: G1 | G2): Uint8Array {
  const { x, y } = point.toAffine();
  const numbers = [x, y].flatMap((value) => (typeof value === "bigint" ? [value] : [value.c0, value.c1]));
  return concatBytes(...numbers.map((number) => numberToBytesBE(number, 64)));
}

/**
 * A BLS signature or a coin's proof with both its coordinates, as EIP-2537 encodes them: 128 bytes in G1 and
 * 256 in G2. The Solidity library's `Uncompressed` functions take this form, and save a square root.
 */
export function uncompress(signature: Uint8Array): Uint8Array {
  requireBytes({ signature });
  const point = nonzero(readG1(signature) ?? readG2(signature));
  if (!point) throw invalid("signature", "it is not a compressed point of G1 (48 bytes) or G2 (96 bytes)");
  return toEip2537(point);
}

function bls<Key extends G1 | G2, Signature extends G1 | G2>(
  readKey: (bytes: Uint8Array) => Key | undefined,
  readSignature: (bytes: Uint8Array) => Signature | undefined,
  holds: (key: Key, message: Uint8Array, signature: Signature) => boolean,
): Decoder<Verifier> {
  return {
    key(raw) {
      const key = nonzero(readKey(raw));
      return (
        key && {
          verify(message, signature) {
            const point = nonzero(readSignature(signature));
            return !!point && holds(key, message, point);
          },
          toEip2537: () => toEip2537(key),
        }
      );
    },
    isVerificationKey: (bytes) => readKey(bytes) !== undefined,
  };
}

/** Signatures in G1 under a key in G2, with messages hashed to the curve under `tag`. */
export function blsInG1(tag: string): Decoder<Verifier> {
  const suite = bls12_381.shortSignatures;
  return bls(readG2, readG1, (key, message, point) => suite.verify(point, suite.hash(message, tag), key));
}

/** Signatures in G2 under a key in G1. */
export function blsInG2(tag: string): Decoder<Verifier> {
  const suite = bls12_381.longSignatures;
  return bls(readG1, readG2, (key, message, point) => suite.verify(point, suite.hash(message, tag), key));
}
