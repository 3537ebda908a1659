// Points that a careless decoder takes: of small order, outside the subgroup, or not in canonical form.

import { bls12_381 } from "@noble/curves/bls12-381.js";
import { ed25519, ED25519_TORSION_SUBGROUP, ristretto255 } from "@noble/curves/ed25519.js";
import { bytesToNumberBE, numberToBytesBE, numberToBytesLE } from "@noble/curves/utils.js";

export const little = (number) => Buffer.from(numberToBytesLE(number, 32));
const P = 2n ** 255n - 19n;
const withTopBit = (bytes) => Buffer.of(...bytes.subarray(0, 31), bytes[31] ^ 0x80);
const withBothTopBits = (encodings) => encodings.flatMap((bytes) => [Buffer.from(bytes), withTopBit(bytes)]);

export const torsion = ED25519_TORSION_SUBGROUP.map((text) => ed25519.Point.fromHex(text));

/** Every encoding of an Edwards point of small order, canonical or not. */
export const smallOrder = withBothTopBits([
  ...torsion.map((point) => point.toBytes()),
  little(P),
  little(P + 1n),
]);

export const edwardsPoints = [
  ...smallOrder,
  ...torsion.map((point) => Buffer.from(ed25519.Point.BASE.add(point).toBytes())),
  ...[2n, 3n, 4n, 18n].flatMap((y) => [little(y), little(P + y)]),
];

export const ristrettoPoints = withBothTopBits([
  ristretto255.Point.BASE.toBytes(),
  ...[0n, 1n, 2n, 4n, 6n].flatMap((s) => [little(s), little(P + s), little(P - s)]),
]);

export const montgomeryPoints = withBothTopBits([
  ...torsion.filter((point) => !point.is0()).map((point) => ed25519.utils.toMontgomery(point.toBytes())),
  ...[1n, 2n, 9n, P - 1n, P, P + 1n, P + 2n, P + 9n].map(little),
]);

const { Fp, Fp2, Fr } = bls12_381.fields;

/** The compressed form of any point of the curve. `toBytes` refuses those outside the subgroup. */
function compress(point) {
  const { x, y } = point.toAffine();
  const parts = (value) => (typeof value === "bigint" ? [value] : [value.c1, value.c0]);
  const bytes = Buffer.concat(parts(x).map((part) => numberToBytesBE(part, 48)));
  bytes[0] |= 2n * parts(y).find((part) => part !== 0n) > Fp.ORDER ? 0xa0 : 0x80;
  return bytes;
}

/** A point whose order divides the cofactor. Adding it to a signature changes no pairing in G1. */
function cofactorPoint(Point) {
  for (let count = 1n; ; count++) {
    const x = Point.Fp === Fp2 ? Fp2.fromBigTuple([count, 1n]) : count;
    try {
      const y = Point.Fp.sqrt(Point.Fp.add(Point.Fp.pow(x, 3n), Point.CURVE().b));
      const point = Point.fromAffine({ x, y });
      return point.multiplyUnsafe(Fr.ORDER - 1n).add(point);
    } catch {
      // This `x` has no point.
    }
  }
}

export const blsGroupOf = (compressed) => (compressed.length === 48 ? bls12_381.G1 : bls12_381.G2).Point;
export const outsideSubgroup = (point) => point.add(cofactorPoint(point.constructor));

/** Near misses of a compressed point of G1 or G2. */
export function blsPointsNear(valid) {
  const point = blsGroupOf(valid).fromBytes(valid);
  const everyFlag = (bytes) =>
    [0, 1, 2, 3, 4, 5, 6, 7].map((flags) =>
      Buffer.of((bytes[0] & 0x1f) | (flags << 5), ...bytes.subarray(1)),
    );
  const zeros = Buffer.alloc(valid.length);
  return [
    ...everyFlag(valid),
    ...everyFlag(zeros),
    Buffer.of(0xc0, ...zeros.subarray(2), 1),
    Buffer.from(point.toBytes(false)),
    Buffer.from(point.double().toBytes()),
    compress(outsideSubgroup(point)),
    compress(cofactorPoint(point.constructor)),
    // The last number plus the modulus. In G1 that can spill into the flags.
    Buffer.from(
      numberToBytesBE(BigInt.asUintN(8 * valid.length, bytesToNumberBE(valid) + Fp.ORDER), valid.length),
    ),
  ];
}

/** A signature in G1 of `message` whose `x` plus the modulus still fits beside the flags, and its key. */
export function signatureWithRoom(message, tag) {
  const base = bls12_381.G1.hashToCurve(message, { DST: tag });
  for (let secret = 1n; ; secret++) {
    const point = base.multiplyUnsafe(secret);
    if (point.toAffine().x + Fp.ORDER >= 2n ** 381n) continue;
    const key = bls12_381.G2.Point.BASE.multiplyUnsafe(secret).toBytes();
    return { key: Buffer.from(key), signature: Buffer.from(point.toBytes()) };
  }
}
