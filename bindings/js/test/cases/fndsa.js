// FN-DSA's verifier is the package's own, so its bounds are tested from both sides. Under the key `h = 111`,
// anyone can split a hash `c` into `s1 + 111·s2`, with either part as long as they like.

import { createHash } from "node:crypto";

import { secp256k1 } from "@noble/curves/secp256k1.js";

import { join, number, publicKey } from "../support/forge.js";

const [N, Q, H, BOUND] = [1024, 12289, 111, 70_265_242];
const shake = (outputLength, ...parts) =>
  createHash("shake256", { outputLength }).update(join(parts)).digest();
const centred = (value) => ((((value + 6144) % Q) + Q) % Q) - 6144;
const bits = (value, count) => Array.from({ length: count }, (_, bit) => (value >> bit) & 1);

function pack(all, length) {
  const bytes = Buffer.alloc(length);
  all.forEach((bit, index) => (bytes[index >> 3] |= bit << (index & 7)));
  return bytes;
}

const secret = number(32, 7);
const message = Buffer.from("block 7");
const framed = join("quorate/fndsa1024-secp256k1\0", message);
const salt = Buffer.alloc(40, 1);
const rawKey = (values, header = 10) =>
  join(
    Buffer.of(header),
    pack(
      values.flatMap((value) => bits(value, 14)),
      1792,
    ),
  );
const hybridKey = (raw) =>
  publicKey("common-signature-fndsa1024-secp256k1", join(raw, secp256k1.getPublicKey(secret)));
const constant = Array(N).fill(H);

const stream = shake(4 * N, salt, shake(64, shake(64, rawKey(constant)), Buffer.of(0, 0), framed));
const draws = Array.from({ length: 2 * N }, (_, index) => stream.readUInt16LE(2 * index));
const hashed = draws
  .filter((draw) => draw < 5 * Q)
  .slice(0, N)
  .map(centred);
const shortest = hashed.map((c) => Math.round(c / H));
const s1At = (index, s2) => centred(hashed[index] - H * s2);
const weight = (index, s2) => s1At(index, s2) ** 2 + s2 ** 2;
const allowed = (index) =>
  Array.from({ length: 255 }, (_, at) => at - 127).filter((s2) => Math.abs(s1At(index, s2)) <= 840);

/** The shortest signature, but for one coefficient, whose `s1` and `s2` fit the test. */
function withOne(fits) {
  for (let index = 0; index < N; index++) {
    for (let s2 = -900; s2 <= 900; s2++) if (fits(s1At(index, s2), s2)) return shortest.with(index, s2);
  }
  throw new Error("no coefficient fits");
}

/** A signature whose squared norm is exactly `target`. */
function withNorm(target) {
  const s2 = [...shortest];
  let missing = target - s2.reduce((sum, value, index) => sum + weight(index, value), 0);
  const gains = (index) =>
    allowed(index).map((value) => [weight(index, value) - weight(index, s2[index]), index, value]);
  let next = 0;
  for (; missing > 900_000; next++) {
    const [gain, , value] = gains(next).sort((a, b) => b[0] - a[0])[0];
    [s2[next], missing] = [value, missing - gain];
  }
  const rest = Array.from({ length: N - next }, (_, index) => gains(next + index)).flat();
  const byGain = new Map(rest.map((entry) => [entry[0], entry]));
  const one = rest.find(([gain, index]) => (byGain.get(missing - gain)?.[1] ?? index) !== index);
  for (const [, index, value] of [one, byGain.get(missing - one[0])]) s2[index] = value;
  return s2;
}

function ask(s2, { header = 0x3a, padding = [] } = {}) {
  const encode = (value) => {
    const size = Math.abs(value);
    return [value < 0 ? 1 : 0, ...bits(size, 7), ...Array(size >> 7).fill(0), 1];
  };
  const encoded = s2.flatMap((value) => (value === "-0" ? [1, ...bits(0, 7), 1] : encode(value)));
  const signature = join(
    Buffer.of(header),
    salt,
    pack([...encoded, ...padding], 1239),
    secp256k1.sign(framed, secret),
  );
  return ["verify", hybridKey(rawKey(constant)), message, signature];
}

/** Each pair is a question that Rust accepts, and one just beyond it. */
export function fndsaBounds() {
  const good = ask(shortest);
  const key = (raw) => ["key", "signature", hybridKey(raw)];
  return [
    ...[1, -1].flatMap((sign) => [
      [840, 841].map((size) => ask(withOne((s1, s2) => s1 === sign * size && Math.abs(s2) < 800))),
      [840, 841].map((size) => ask(withOne((s1, s2) => s2 === sign * size && Math.abs(s1) < 800))),
    ]),
    [BOUND, BOUND + 1].map((norm) => ask(withNorm(norm))),
    [
      good,
      ask(
        shortest.with(
          shortest.findIndex((value) => value === 0),
          "-0",
        ),
      ),
    ],
    [good, ask(shortest, { padding: [1] })],
    [good, ask(shortest, { padding: [...Array(8 * 1239 - 9 * N - 1).fill(0), 1] })],
    [good, ask(shortest, { header: 0x39 })],
    [Q - 1, Q].map((last) => key(rawKey(constant.with(-1, last)))),
    [10, 9].map((header) => key(rawKey(constant, header))),
  ];
}
