// Bitcoin's Schnorr signatures (BIP-340). A key is the `x` of a point, and a message of any length is signed unhashed.

import { schnorr } from "@noble/curves/secp256k1.js";
import { bytesToNumberBE } from "@noble/curves/utils.js";

import { attempt } from "../error.js";
import type { Decoder, Verifier } from "./table.js";

export const bip340: Decoder<Verifier> = {
  key(raw) {
    if (raw.length !== 32 || !attempt(() => schnorr.utils.lift_x(bytesToNumberBE(raw)))) return undefined;
    return {
      verify: (message, signature) => signature.length === 64 && schnorr.verify(signature, message, raw),
    };
  },
};
