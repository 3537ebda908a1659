// ECDSA with SHA-256. `(r, s)` and `(r, n - s)` verify alike, and only the lower `s` is accepted.

import type { ECDSA } from "@noble/curves/abstract/weierstrass.js";
import { equalBytes } from "@noble/curves/utils.js";
import { concatBytes } from "@noble/hashes/utils.js";

import { attempt } from "../error.js";
import { u8 } from "../wire.js";
import type { Decoder, Verifier } from "./table.js";

export const KEY_LENGTH = 33;
export const SIGNATURE_LENGTH = 64;
const LONGEST_DER = 72;

export function ecdsa(curve: ECDSA): Decoder<Verifier> {
  return {
    key(raw, digests) {
      // A key has one encoding, the compressed one.
      const key = raw.length === KEY_LENGTH ? attempt(() => curve.Point.fromBytes(raw)) : undefined;
      if (!key) return undefined;

      const verifyMessage = (message: Uint8Array, signature: Uint8Array): boolean =>
        signature.length === SIGNATURE_LENGTH &&
        curve.verify(signature, message, raw, { prehash: true, lowS: true, format: "compact" });

      // Recovery solves the verification equation for the key, so it checks the signature and its id at once.
      const verifyDigest = (digest: Uint8Array, signature: Uint8Array): boolean => {
        if (digest.length !== 32 || signature.length !== SIGNATURE_LENGTH + 1) return false;
        const idFirst = concatBytes(signature.subarray(-1), signature.subarray(0, -1));
        const parsed = attempt(() => curve.Signature.fromBytes(idFirst, "recovered"));
        if (!parsed || parsed.hasHighS()) return false;
        const options = { prehash: false };
        const recovered = attempt(() => curve.recoverPublicKey(idFirst, digest, options));
        return !!recovered && equalBytes(recovered, raw);
      };

      const verify = digests ? verifyDigest : verifyMessage;
      return {
        verify,
        verifyDer(message, der) {
          if (der.length > LONGEST_DER) return undefined;
          const scalars = attempt(() => curve.Signature.fromBytes(der, "der").toBytes("compact"));
          if (!scalars) return undefined;
          // DER has no recovery id, so each is tried.
          const forms = digests ? [0, 1, 2, 3].map((id) => concatBytes(scalars, u8(id))) : [scalars];
          return forms.find((fixed) => verify(message, fixed));
        },
      };
    },
  };
}
