import { chacha20poly1305 } from "@noble/ciphers/chacha.js";
import { ristretto255, ristretto255_hasher } from "@noble/curves/ed25519.js";
import { bytesToNumberLE } from "@noble/curves/utils.js";

import { hash, join, publicKey, sized } from "../support/forge.js";
import { little, montgomeryPoints, ristrettoPoints } from "../support/points.js";
import { samples } from "./keys.js";

const label = Buffer.from("golden");
const encrypting = samples.filter(({ purpose }) => purpose === "encryption");
const { BASE: G, Fn } = ristretto255.Point;

/** Both sides encrypt with the same randomness, so the ciphertexts must be the same bytes. */
export function encryptions(random) {
  const ask = (key, labelLength, length) => [
    "encrypt",
    key,
    ...[32, labelLength, length].map((n) => random.bytes(n)),
  ];
  return [
    ...encrypting.flatMap(({ encoding }) => [
      ask(encoding, 0, 0),
      ask(encoding, 1024, 70_000),
      ask(encoding, 1025, 1),
      ...random.some(4, () => ask(encoding, random.below(40), random.below(300))),
    ]),
    ...montgomeryPoints.map((point) => ask(publicKey("common-encryption", point), 1, 1)),
  ];
}

/** A sender's ciphertext with a sound challenge, in which any part may be a lie. */
function forged(raw, seed, lies) {
  const scalar = (...fields) => Fn.create(bytesToNumberLE(hash(...fields)));
  const second = ristretto255_hasher.deriveToCurve(hash("ristretto", "tdh2 generator", ""));
  const times = (base, factor) => base.multiplyUnsafe(factor).toBytes();
  const trueR = scalar("tdh2 exponent", seed, raw, label);
  const cipher = chacha20poly1305(hash("tdh2 body", seed, raw, label).subarray(0, 32), Buffer.alloc(12));
  const { r = trueR, logU = r, logUBar = r, k = 5n, excess = 0n, body = cipher.encrypt(label) } = lies;
  const pad = hash("tdh2 mask", times(ristretto255.Point.fromBytes(raw), trueR), times(G, trueR));
  const masked = lies.masked ?? seed.map((byte, index) => byte ^ pad[index]);
  const points = [times(G, logU), times(second, logUBar), times(G, k), times(second, k)];
  const e = scalar("tdh2 challenge", G.toBytes(), second.toBytes(), raw, label, ...points, masked, body);
  return join("QRct\x01", sized(label), points, little(Fn.create(k + e * r) + excess), masked, sized(body));
}

export function ciphertexts(random) {
  const damaged = encrypting.flatMap(({ name, encoding, input, read }) => {
    const check = (ciphertext, expected = label) => ["check", encoding, expected, ciphertext];
    const opening = name.startsWith("common") ? random.bytes(32) : read("opening");
    const open = (ciphertext, seed = opening) => ["open", encoding, label, ciphertext, seed];
    const withPoint = (point, slot) => Buffer.from(input).fill(point, 15 + 32 * slot, 47 + 32 * slot);
    const points = name.startsWith("common")
      ? montgomeryPoints.map((point) => withPoint(point, 0))
      : ristrettoPoints.map((point, index) => withPoint(point, (index >> 1) % 4));
    return [
      ...encrypting.flatMap((other) => [check(other.input), open(other.input), ["label", other.input]]),
      ...[Buffer.of(), Buffer.from("Golden"), Buffer.alloc(2000)].map((other) => check(input, other)),
      check(Buffer.from(input).fill(2, 4, 5)),
      ...points.map((ciphertext) => check(ciphertext)),
      ...random.some(30, () => check(random.damage(input))),
      ...random.some(10, () => ["label", random.damage(input)]),
      ...random.some(4, () => open(random.damage(input))),
      ...random.some(4, () => open(input, random.damage(opening))),
    ];
  });

  const { encoding, raw } = encrypting.find(({ name }) => name === "split-encryption");
  const seed = random.bytes(32);
  const lies = [
    ...[{}, { r: 0n }, { r: 9n }, { logU: 9n }, { logUBar: 9n }, { k: 0n }, { excess: Fn.ORDER }],
    ...[{ masked: seed }, { body: Buffer.of() }, { body: Buffer.alloc(15) }, { body: Buffer.alloc(16) }],
  ];
  const lying = lies.map((lie) => forged(raw, seed, lie));
  const hpke = encrypting.find(({ name }) => name === "common-encryption");
  const longLabels = [1024, 1025].map((length) => Buffer.alloc(length));
  return [
    ...damaged,
    ...lying.flatMap((ciphertext) => [
      ["check", encoding, label, ciphertext],
      ["open", encoding, label, ciphertext, seed],
    ]),
    ...longLabels.map((long) => [
      "check",
      hpke.encoding,
      long,
      join("QRch\x01", sized(long), hpke.raw, sized("")),
    ]),
  ];
}
