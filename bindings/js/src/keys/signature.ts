import { p256 } from "@noble/curves/nist.js";
import { secp256k1 } from "@noble/curves/secp256k1.js";
import { ml_dsa44 } from "@noble/post-quantum/ml-dsa.js";
import { slh_dsa_sha2_128f } from "@noble/post-quantum/slh-dsa.js";

import type { Committee } from "../committee/committee.js";
import { notValid, unsupported } from "../error.js";
import { bip340 } from "../schemes/bip340.js";
import { blsInG1, blsInG2 } from "../schemes/bls.js";
import { ecdsa } from "../schemes/ecdsa.js";
import { ed25519 } from "../schemes/ed25519.js";
import { fndsa1024 } from "../schemes/fndsa.js";
import { hybrid, standardised } from "../schemes/hybrid.js";
import type { Decoder, Scheme, SignatureFamily, Verifier } from "../schemes/table.js";
import { requireBytes } from "../wire.js";
import { inBytes, inCommittee, inRaw, PublicKey, type Source } from "./public-key.js";

const DECODERS: Record<SignatureFamily, Decoder<Verifier>> = {
  bls: blsInG1("BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"),
  "bls-g2": blsInG2("BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_POP_"),
  ed25519,
  bip340,
  p256: ecdsa(p256),
  secp256k1: ecdsa(secp256k1),
  mldsa44: hybrid("mldsa44", standardised(ml_dsa44)),
  slhdsa128f: hybrid("slhdsa128f", standardised(slh_dsa_sha2_128f)),
  fndsa1024: hybrid("fndsa1024", fndsa1024),
};

/** A key that the committee signs with. */
export class SignatureKey extends PublicKey<Verifier> {
  private constructor(source: Source) {
    super(source, DECODERS, "does not sign; choose a signature key");
  }

  /** The committee's key of this name. Unless it is interactive, this checks every member's point, so keep the result. */
  static of(committee: Committee, name: string): SignatureKey {
    return new SignatureKey(inCommittee(committee, name));
  }

  /** Reads what `toBytes` or `quorate pubkey --format quorate` wrote. */
  static fromBytes(bytes: Uint8Array): SignatureKey {
    return new SignatureKey(inBytes(bytes));
  }

  /** Takes a key in its scheme's standard encoding. An ECDSA key made so verifies messages, not digests. */
  static fromRaw(scheme: Scheme, raw: Uint8Array): SignatureKey {
    return new SignatureKey(inRaw(scheme, raw));
  }

  /** Throws `verification-failed` unless this is the key's signature of the message. */
  verify(message: Uint8Array, signature: Uint8Array): void {
    requireBytes({ message, signature });
    if (!this.decoded.verify(message, signature)) {
      throw notValid("signature", "it is not this key's signature of this message");
    }
  }

  /** The same for an ECDSA signature in DER, as `quorate combine` writes it. Gives its fixed-size form. */
  verifyDer(message: Uint8Array, der: Uint8Array): Uint8Array {
    requireBytes({ message, der });
    if (!this.decoded.verifyDer) throw unsupported(this.scheme, "has no DER form; only ECDSA signatures do");
    const fixed = this.decoded.verifyDer(message, der);
    if (fixed) return fixed;
    throw notValid("signature", "it is not this key's signature of this message, in DER with a low s");
  }

  /** A BLS key as the Solidity library takes it. */
  toEip2537(): Uint8Array {
    if (!this.decoded.toEip2537) throw unsupported(this.scheme, "has no EIP-2537 form; only BLS keys do");
    return this.decoded.toEip2537();
  }
}
