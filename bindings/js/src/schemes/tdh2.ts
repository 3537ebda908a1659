// Shoup and Gennaro's TDH2 on ristretto255, with a body sealed by ChaCha20-Poly1305.
//
// The sender draws a seed `s` and takes `r = H(s, pk, label)`, `u = r·G`, `ū = r·Ḡ` and `W = r·pk`. The
// ciphertext holds `u`, `ū`, `s ⊕ H(W, u)`, the body under a key from `s`, and a proof of `log u = log ū`.

import { chacha20poly1305 } from "@noble/ciphers/chacha.js";
import { ristretto255, ristretto255_hasher } from "@noble/curves/ed25519.js";
import { bytesToNumberLE, equalBytes } from "@noble/curves/utils.js";
import { clean, concatBytes, utf8ToBytes } from "@noble/hashes/utils.js";

import { attempt, malformed } from "../error.js";
import { hash, hash32 } from "../hash.js";
import { readCiphertext, TDH2_FORMAT, writeCiphertext } from "./ciphertext.js";
import { decodePoint, isVerificationKey, type Point } from "./ristretto.js";
import type { Decoder, Encrypter } from "./table.js";

const { BASE: G, Fn: scalars } = ristretto255.Point;

let cachedSecondGenerator: Point | undefined;

/** `Ḡ`, whose logarithm nobody knows. */
function secondGenerator(): Point {
  const seed = () => hash("ristretto", utf8ToBytes("tdh2 generator"), new Uint8Array());
  return (cachedSecondGenerator ??= ristretto255_hasher.deriveToCurve?.(seed()) as Point);
}

function hashToScalar(domain: string, ...fields: Uint8Array[]): bigint {
  const wide = hash(domain, ...fields);
  const scalar = scalars.create(bytesToNumberLE(wide));
  clean(wide);
  return scalar;
}

/** All that the proof's challenge covers. */
interface Statement {
  readonly label: Uint8Array;
  /** `u`, `ū`, and the proof's commitments `w` and `w̄`. */
  readonly points: readonly Uint8Array[];
  readonly masked: Uint8Array;
  readonly body: Uint8Array;
}

class Key implements Encrypter {
  constructor(
    private readonly point: Point,
    private readonly bytes: Uint8Array,
  ) {}

  encrypt(seed: Uint8Array, label: Uint8Array, plaintext: Uint8Array): Uint8Array {
    const r = this.exponent(seed, label);
    const masked = this.mask(seed, r);
    const body = this.withCipher(seed, label, (cipher) => cipher.encrypt(plaintext));

    const rBytes = scalars.toBytes(r);
    const nonce = hashToScalar("tdh2 nonce", rBytes, this.bytes, label, masked, body);
    clean(rBytes);
    const points = [r, nonce].flatMap((k) =>
      [G, secondGenerator()].map((base) => base.multiply(k).toBytes()),
    );
    const f = scalars.add(nonce, scalars.mul(r, this.challenge({ label, points, masked, body })));
    const head = concatBytes(...points, scalars.toBytes(f), masked);
    return writeCiphertext(TDH2_FORMAT, { label, head, body });
  }

  check(label: Uint8Array, ciphertext: Uint8Array): Statement & { u: Point } {
    const { head, body } = readCiphertext(TDH2_FORMAT, label, ciphertext);
    const field = (index: number): Uint8Array => head.subarray(32 * index, 32 * (index + 1));
    const statement = { label, points: [0, 1, 2, 3].map(field), masked: field(5), body };
    // The identity does not decode, which rules out `r = 0`.
    const [u, uBar, w, wBar] = statement.points.map(decodePoint);
    const f = bytesToNumberLE(field(4));
    if (!u || !uBar || !w || !wBar || f >= scalars.ORDER) throw malformed("encoding");

    const e = this.challenge(statement);
    const holds = (base: Point, commitment: Point, product: Point): boolean =>
      base.multiplyUnsafe(f).equals(commitment.add(product.multiplyUnsafe(e)));
    if (!holds(G, w, u) || !holds(secondGenerator(), wBar, uBar)) throw malformed("proof");
    return { ...statement, u };
  }

  open(label: Uint8Array, ciphertext: Uint8Array, seed: Uint8Array): Uint8Array | undefined {
    if (seed.length !== 32) return undefined;
    const { u, masked, body } = this.check(label, ciphertext);
    const r = this.exponent(seed, label);
    // Without the second test, a sender could open a ciphertext that members find malformed.
    const fits = [G.multiply(r).equals(u), equalBytes(this.mask(seed, r), masked)];
    if (fits.includes(false)) return undefined;
    const plaintext = this.withCipher(seed, label, (cipher) => attempt(() => cipher.decrypt(body)));
    if (!plaintext) throw malformed("body");
    return plaintext;
  }

  private exponent(seed: Uint8Array, label: Uint8Array): bigint {
    return hashToScalar("tdh2 exponent", seed, this.bytes, label);
  }

  /** `seed ⊕ H(W, u)`. */
  private mask(seed: Uint8Array, r: bigint): Uint8Array {
    const shared = this.point.multiply(r).toBytes();
    const pad = hash32("tdh2 mask", shared, G.multiply(r).toBytes());
    const masked = pad.map((byte, index) => byte ^ (seed[index] ?? 0));
    clean(shared, pad);
    return masked;
  }

  /** Each key seals one body, so the nonce is zero. */
  private withCipher<T>(
    seed: Uint8Array,
    label: Uint8Array,
    use: (cipher: ReturnType<typeof chacha20poly1305>) => T,
  ): T {
    const key = hash32("tdh2 body", seed, this.bytes, label);
    const result = use(chacha20poly1305(key, new Uint8Array(12)));
    clean(key);
    return result;
  }

  private challenge({ label, points, masked, body }: Statement): bigint {
    const generators = [G.toBytes(), secondGenerator().toBytes()];
    return hashToScalar("tdh2 challenge", ...generators, this.bytes, label, ...points, masked, body);
  }
}

export const tdh2: Decoder<Encrypter> = {
  key(raw) {
    const point = decodePoint(raw);
    return point && new Key(point, raw);
  },
  isVerificationKey,
};
