// Verifies FN-DSA-1024 as version 0.4.0 of the `fn-dsa` crate defines it. `@noble/post-quantum` has the
// earlier Falcon, which hashes and encodes differently.
//
// A key is a polynomial `h` modulo `x^N + 1` and `Q`, stored transformed. A signature is a salt and a
// polynomial `s2`. It holds if `s2` and `s1 = hash(salt, message) - s2·h` are both short.

import { pow } from "@noble/curves/abstract/modular.js";
import { shake256 } from "@noble/hashes/sha3.js";
import { concatBytes } from "@noble/hashes/utils.js";

import type { Decoder, Verifier } from "./table.js";

const LOG_N = 10;
const N = 1024;
const Q = 12289;
/** Its order modulo `Q` is `2N`. */
const ROOT = 7n;
const KEY_LENGTH = 1793;
const SIGNATURE_LENGTH = 1280;
const SIGNATURE_HEADER = 0x30 + LOG_N;
const SALT_END = 41;
const GREATEST_COEFFICIENT = 840;
const GREATEST_SQUARED_NORM = 70_265_242;

const reduce = (value: number): number => ((value % Q) + Q) % Q;
const power = (base: bigint, exponent: number): number => Number(pow(base, BigInt(exponent), BigInt(Q)));

/** Reads bits from the low end of each byte. Past the end they are zero. */
class Bits {
  position = 0;

  constructor(private readonly bytes: Uint8Array) {}

  take(count: number): number {
    let value = 0;
    for (let bit = 0; bit < count; bit++, this.position++) {
      value |= (((this.bytes[this.position >> 3] ?? 0) >> (this.position & 7)) & 1) << bit;
    }
    return value;
  }
}

/** Each coefficient is a sign, seven low bits, and the rest in unary. Zeros fill what remains. */
function decodeShort(bytes: Uint8Array): number[] | undefined {
  const bits = new Bits(bytes);
  const coefficients = [];
  while (coefficients.length < N) {
    const negative = bits.take(1) === 1;
    let size = bits.take(7);
    while (size <= GREATEST_COEFFICIENT && bits.take(1) === 0) size += 128;
    if (size > GREATEST_COEFFICIENT || (negative && size === 0)) return undefined;
    coefficients.push(negative ? -size : size);
  }
  while (bits.position < 8 * bytes.length) if (bits.take(1) === 1) return undefined;
  return coefficients;
}

function hashToPolynomial(salt: Uint8Array, digest: Uint8Array): number[] {
  const stream = shake256.create().update(salt).update(digest);
  const coefficients = [];
  while (coefficients.length < N) {
    const draw = new Bits(stream.xof(2)).take(16);
    if (draw < 5 * Q) coefficients.push(draw % Q);
  }
  return coefficients;
}

/**
 * Multiplies modulo `x^n - ROOT^exponent`, where `factor` is given by its values at that polynomial's roots.
 * The modulus splits into `x^(n/2) - z` and `x^(n/2) + z`, and the two products are joined again.
 */
function multiply(polynomial: number[], factor: number[], exponent: number): number[] {
  const half = polynomial.length / 2;
  if (half < 1) return polynomial.map((value) => reduce(value * (factor[0] ?? 0)));
  const z = power(ROOT, exponent / 2);
  const remainder = (root: number): number[] =>
    polynomial.slice(0, half).map((low, index) => reduce(low + root * (polynomial[half + index] ?? 0)));
  const first = multiply(remainder(z), factor.slice(0, half), exponent / 2);
  const second = multiply(remainder(-z), factor.slice(half), exponent / 2 + N);

  const join = (sign: number, scale: number): number[] =>
    first.map((value, index) => reduce((value + sign * (second[index] ?? 0)) * scale));
  return [...join(1, (Q + 1) / 2), ...join(-1, power(BigInt(2 * z), Q - 2))];
}

export const fndsa1024: Decoder<Verifier> = {
  key(raw) {
    if (raw.length !== KEY_LENGTH || raw[0] !== LOG_N) return undefined;
    const bits = new Bits(raw.subarray(1));
    const h = Array.from({ length: N }, () => bits.take(14));
    if (h.some((value) => value >= Q)) return undefined;
    // The two zeros say that the message is not hashed first, and that the context is empty.
    const prefix = concatBytes(shake256(raw, { dkLen: 64 }), Uint8Array.of(0, 0));

    return {
      verify(message, signature) {
        if (signature.length !== SIGNATURE_LENGTH || signature[0] !== SIGNATURE_HEADER) return false;
        const s2 = decodeShort(signature.subarray(SALT_END));
        if (!s2) return false;
        const digest = shake256.create({ dkLen: 64 }).update(prefix).update(message).digest();
        const product = multiply(s2, h, N);
        const s1 = hashToPolynomial(signature.subarray(1, SALT_END), digest)
          .map((value, index) => reduce(value - (product[index] ?? 0)))
          .map((value) => Math.min(value, Q - value));
        const squaredNorm = [...s1, ...s2].reduce((sum, value) => sum + value * value, 0);
        return Math.max(...s1) <= GREATEST_COEFFICIENT && squaredNorm <= GREATEST_SQUARED_NORM;
      },
    };
  },
};
