import { p256 } from "@noble/curves/nist.js";
import { secp256k1 } from "@noble/curves/secp256k1.js";

import { isInteractive, join, number, publicKey, schemes, takesProtocol } from "../support/forge.js";
import { blsPointsNear, edwardsPoints, montgomeryPoints, ristrettoPoints } from "../support/points.js";
import { golden, goldenKeys, Network } from "../support/rust.js";

function sample(encoding, rest) {
  const scheme = schemes.find(({ code }) => code === encoding[5]);
  return { ...scheme, encoding, digests: encoding[6], raw: encoding.subarray(7), ...rest };
}

const released = goldenKeys().map((folder) => {
  const read = (file) => golden(`keys/${folder}/${file}`);
  return sample(read("public-key"), { read, input: read("input"), result: read("result") });
});

const names = schemes.map(({ name }) => name).filter((name) => !released.some((key) => key.name === name));
export const network = new Network(
  names.map((name) => `${name}=${name}${takesProtocol(name) ? ",protocol=djnpo" : ""}`),
);

/** What `committee.json` says of the newer key of this scheme. */
export const recordOf = (name) => JSON.parse(network.file).keys.find((key) => key.name === name);

const input = Buffer.from("block 7");

/** A key of each scheme that is newer than the golden files. All of them sign. */
export const newer = names.map((name) => {
  const result = isInteractive(name) ? network.signJob(name, input) : network.sign(name, input);
  return sample(network.pubkey(name, "quorate"), { input, result });
});

/** A key of every scheme that Rust knows, each with an input and its result. */
export const samples = [...released, ...newer];

export const curveOf = (name) => (name.endsWith("p256") ? p256 : secp256k1);

function ecdsaPoints(name, valid) {
  const { Point } = curveOf(name);
  const xs = [0n, 1n, 5n].flatMap((x) => [x, x + Point.Fp.ORDER]);
  return [
    ...[0, 2, 3, 4, 5, 6].map((tag) => Buffer.of(tag, ...valid.subarray(1))),
    ...xs.map((x) => join(Buffer.of(2), number(32, x))),
    Point.fromBytes(valid).toBytes(false),
    Buffer.of(0),
  ];
}

/** Keys that are nearly this one, or of which a careless decoder would take some. */
export function hostile({ name, raw }) {
  if (name === "common-encryption") return montgomeryPoints;
  if (name === "common-signature" || name.endsWith("ed25519")) return edwardsPoints;
  if (name.endsWith("bip340")) {
    return ecdsaPoints(name, join(Buffer.of(2), raw)).flatMap((point) => [point, point.subarray(1)]);
  }
  if (raw.length === 32) return ristrettoPoints;
  if (raw.length === 48 || raw.length === 96) return blsPointsNear(raw);
  if (raw.length === 0) return [];
  return ecdsaPoints(name, raw.subarray(-33)).map((point) => join(raw.subarray(0, -33), point));
}

export function keys(random) {
  return samples.flatMap((key) => {
    const ask = (encoding, purpose = key.purpose) => ["key", purpose, encoding];
    return [
      ...["encryption", "signature", "coin"].map((purpose) => ask(key.encoding, purpose)),
      ...[0, 1, 2].map((digests) => ask(publicKey(key.name, key.raw, digests))),
      ...hostile(key).map((raw) => ask(publicKey(key.name, raw))),
      ...random.some(12, () => ask(random.damage(key.encoding))),
    ];
  });
}
