import { ristretto255 } from "@noble/curves/ed25519.js";

import { attempt } from "../error.js";

export type Point = typeof ristretto255.Point.BASE;

/** Reads the canonical encoding of any element but the identity. */
export function decodePoint(bytes: Uint8Array): Point | undefined {
  const point = attempt(() => ristretto255.Point.fromBytes(bytes));
  return point?.is0() ? undefined : point;
}

export function isVerificationKey(bytes: Uint8Array): boolean {
  return attempt(() => ristretto255.Point.fromBytes(bytes)) !== undefined;
}
