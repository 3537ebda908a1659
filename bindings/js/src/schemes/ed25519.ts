// Ed25519. Keys are canonical and of prime order, and signatures are checked as ZIP 215 says.

import { ed25519 as curve } from "@noble/curves/ed25519.js";

import { attempt } from "../error.js";
import type { Decoder, Verifier } from "./table.js";

export function ed25519Key(raw: Uint8Array): Verifier | undefined {
  const point = attempt(() => curve.Point.fromBytes(raw, false));
  if (!point || point.isSmallOrder() || !point.isTorsionFree()) return undefined;
  return {
    verify: (message, signature) =>
      signature.length === 64 && curve.verify(signature, message, raw, { zip215: true }),
  };
}

export const ed25519: Decoder<Verifier> = { key: ed25519Key };
