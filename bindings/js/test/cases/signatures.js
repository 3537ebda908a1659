import { createHash } from "node:crypto";

import { ed25519 } from "@noble/curves/ed25519.js";
import { schnorr } from "@noble/curves/secp256k1.js";
import { bytesToNumberBE, bytesToNumberLE } from "@noble/curves/utils.js";

import { join, number, publicKey } from "../support/forge.js";
import { blsPointsNear, little, signatureWithRoom, smallOrder, torsion } from "../support/points.js";
import { curveOf, network, samples } from "./keys.js";

const signing = samples.filter(({ purpose }) => purpose === "signature");
const isEcdsa = ({ raw }) => raw.length === 33;
const sha = (bits, ...parts) => createHash(`sha${bits}`).update(join(parts)).digest();

export function signatures(random) {
  return signing.flatMap(({ encoding, input, result, raw }) => {
    const ask = (message, signature) => ["verify", encoding, message, signature];
    const isBls = raw.length + result.length === 48 + 96;
    return [
      ask(input, result),
      ask(input, Buffer.of()),
      ask(join(input, Buffer.of(0)), result),
      ask(input.subarray(1), result),
      ask(input, result.subarray(-64)),
      ...(isBls ? blsPointsNear(result).map((point) => ask(input, point)) : []),
      ...random.some(10, () => ask(input, random.damage(result))),
      ...random.some(2, () => ["verify", random.damage(encoding), input, result]),
    ];
  });
}

/** A signature has one encoding, though `x` plus the modulus would name the same point. */
export function unreducedBls() {
  const message = Buffer.from("block 7");
  const { key, signature } = signatureWithRoom(message, "BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_");
  return blsPointsNear(signature).map((near) => ["verify", publicKey("split-signature", key), message, near]);
}

/** Where verifiers of Ed25519 differ: ZIP 215 takes any encoding of any `R`, and only a reduced `s`. */
export function ed25519Edges() {
  const { BASE, Fn } = ed25519.Point;
  const [secret, message] = [12345n, Buffer.from("block 7")];
  const key = BASE.multiply(secret).toBytes();
  const ask = (r, nonce, excess = 0n) => {
    const s = Fn.create(nonce + secret * bytesToNumberLE(sha(512, r, key, message)));
    return ["verify", publicKey("common-signature", key), message, join(r, little(s + excess))];
  };
  return [
    ...smallOrder.map((r) => ask(r, 0n)),
    ...torsion.map((point) => ask(BASE.add(point).toBytes(), 1n)),
    ask(BASE.toBytes(), 1n, Fn.ORDER),
    ask(little(2n), 0n),
  ];
}

/** The committee's own signatures, of messages of several lengths and under derived keys. */
export function jobs() {
  const cases = [
    ["split-signature-ed25519", "m", 0],
    ...[0, 32, 1000].map((length) => ["split-signature-bip340", "m", length]),
    ["split-signature-bip340", "m/0/7/tr", 32],
    ["standard-signature-secp256k1", "m/0/7", 0],
    ["standard-signature-p256", "m/0/7", 1000],
  ];
  return cases.flatMap(([name, path, length]) => {
    const message = Buffer.alloc(length, 7);
    const signature = network.signJob(name, message, path);
    const [root, derived] = ["m", path].map((at) => network.pubkey(name, "quorate", `--path=${at}`));
    return [
      ["verify", derived, message, signature],
      ["verify", derived, sha(256, message), signature],
      ["verify", root, message, signature],
    ];
  });
}

/** BIP-340 takes only an `R` that is finite and has an even `y`, and only reduced numbers. */
export function bip340Edges() {
  const { BASE, Fn, Fp } = schnorr.Point;
  const message = Buffer.from("block 7");
  // The generator's `y` is even, so its secret is 1.
  const key = number(32, BASE.x);
  const sign = (r, nonce) => {
    const challenge = schnorr.utils.taggedHash("BIP0340/challenge", number(32, r), key, message);
    return [r, Fn.create(nonce + bytesToNumberBE(challenge))];
  };
  const [r, s] = sign(BASE.x, 1n);
  const pairs = [
    [r, s],
    sign(BASE.x, -1n),
    ...[0n, 1n, 5n, Fp.ORDER].map((x) => sign(x, 0n)),
    ...[0n, Fn.ORDER, Fn.ORDER - s].map((other) => [r, other]),
  ];
  const encoding = publicKey("split-signature-bip340", key);
  return pairs.map((pair) => ["verify", encoding, message, join(pair.map((part) => number(32, part)))]);
}

function derForms(r, s) {
  const wrap = (tag, ...content) => join(Buffer.of(tag, join(content).length), content);
  const digits = (value) => number(Math.floor(value.toString(2).length / 8) + 1, value);
  const pair = [wrap(2, digits(r)), wrap(2, digits(s))];
  const zero = Buffer.of(0);
  return [
    wrap(0x30, pair),
    join(wrap(0x30, pair), zero),
    wrap(0x30, pair, zero),
    join(Buffer.of(0x30, 0x81), wrap(0x30, pair).subarray(1)),
    wrap(0x30, wrap(2, zero, digits(r)), pair[1]),
    wrap(0x30, wrap(2, number(32, r)), pair[1]),
    wrap(0x30, pair[0], Buffer.of(2, 0x81), pair[1].subarray(1)),
  ];
}

export function ecdsaEdges(random) {
  const edges = signing.filter(isEcdsa).flatMap(({ name, encoding, digests, input, raw, result }) => {
    const curve = curveOf(name);
    const order = curve.Point.Fn.ORDER;
    const [r, s] = [0, 32].map((start) => bytesToNumberBE(result.subarray(start, start + 32)));
    const pairs = [
      [r, s],
      [r, order - s],
      [0n, s],
      [r, 0n],
      [order, s],
      [r, order],
    ];
    const ids = digests ? [0, 1, 2, 3, 4, 27, 28].map((id) => Buffer.of(id)) : [Buffer.of(), Buffer.of(0)];
    const fixed = pairs.flatMap((pair) =>
      ids.map((id) =>
        join(
          pair.map((part) => number(32, part)),
          id,
        ),
      ),
    );
    const der = [
      ...pairs.flatMap((pair) => derForms(...pair)),
      ...random.some(15, () => random.damage(derForms(r, s)[0])),
    ];

    // With a known secret: digests that are zero or past the order, and inputs that are no digests.
    const secret = number(32, 7);
    const known = publicKey(name, curve.getPublicKey(secret), 1);
    const odd = [Buffer.alloc(32), Buffer.alloc(32, 0xff), Buffer.alloc(31, 1), Buffer.alloc(33, 1)].map(
      (digest) => {
        const signature = curve.sign(digest, secret, { prehash: false, format: "recovered" });
        return ["verify", known, digest, join(signature.subarray(1), signature.subarray(0, 1))];
      },
    );
    return [
      ...fixed.map((signature) => ["verify", encoding, input, signature]),
      ...der.map((signature) => ["verify-der", encoding, input, signature]),
      ...[0, 1].map((id) => [
        "verify",
        publicKey(name, raw, 1),
        sha(256, input),
        join(fixed[0].subarray(0, 64), Buffer.of(id)),
      ]),
      ...odd,
    ];
  });
  const others = signing.filter((key) => !isEcdsa(key));
  return [...edges, ...others.map(({ encoding, input, result }) => ["verify-der", encoding, input, result])];
}

export function coins(random) {
  const label = Buffer.from("golden");
  return samples
    .filter(({ purpose }) => purpose === "coin")
    .flatMap(({ name, encoding, input, read, result }) => {
      const toss = input.readBigUInt64BE();
      const ask = (proof, choices = 7) => ["coin", encoding, label, toss, proof, choices];
      if (!name.endsWith("bls")) return [ask(result)];
      const proof = read("proof");
      // Just above 2^63, half of all draws are thrown away.
      const choices = [
        1n,
        2n ** 32n,
        2n ** 63n,
        2n ** 64n - 1n,
        ...[1n, 2n, 3n, 4n].map((more) => 2n ** 63n + more),
      ];
      return [
        ...choices.map((count) => ask(proof, count)),
        ["coin", encoding, label, toss + 1n, proof, 7],
        ["coin", encoding, Buffer.alloc(2000), 2n ** 64n - 1n, proof, 7],
        ["verify", publicKey("split-signature", encoding.subarray(7)), join(input, label), proof],
        ...blsPointsNear(proof).map((point) => ask(point)),
        ...random.some(10, () => ask(random.damage(proof))),
      ];
    });
}
