// A post-quantum scheme and ECDSA on secp256k1 together. A key or a signature is the first's, then ECDSA's.

import { secp256k1 } from "@noble/curves/secp256k1.js";
import { concatBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import type { Signer } from "@noble/post-quantum/utils.js";

import { attempt } from "../error.js";
import { ecdsa, KEY_LENGTH, SIGNATURE_LENGTH } from "./ecdsa.js";
import type { Decoder, Verifier } from "./table.js";

/** ML-DSA or SLH-DSA, in its pure mode with an empty context. Any bytes of the right length are a key. */
export function standardised(scheme: Pick<Signer, "lengths" | "verify">): Decoder<Verifier> {
  return {
    key: (raw) =>
      raw.length === scheme.lengths.publicKey
        ? { verify: (message, signature) => attempt(() => scheme.verify(signature, message, raw)) ?? false }
        : undefined,
  };
}

export function hybrid(name: string, postQuantum: Decoder<Verifier>): Decoder<Verifier> {
  return {
    key(raw) {
      const first = postQuantum.key(raw.subarray(0, -KEY_LENGTH), false);
      const second = ecdsa(secp256k1).key(raw.subarray(-KEY_LENGTH), false);
      if (!first || !second) return undefined;
      return {
        verify(message, signature) {
          // The prefix keeps a half that is cut off from passing as a plain signature of the message.
          const framed = concatBytes(utf8ToBytes(`quorate/${name}-secp256k1\0`), message);
          return (
            second.verify(framed, signature.subarray(-SIGNATURE_LENGTH)) &&
            first.verify(framed, signature.subarray(0, -SIGNATURE_LENGTH))
          );
        },
      };
    },
  };
}
