import { clean, randomBytes } from "@noble/hashes/utils.js";

import type { Committee } from "../committee/committee.js";
import { notValid, unsupported } from "../error.js";
import { hash32 } from "../hash.js";
import { checkLimit, limits } from "../limits.js";
import { HPKE_FORMAT, TDH2_FORMAT } from "../schemes/ciphertext.js";
import { hpke } from "../schemes/hpke.js";
import type { Decoder, Encrypter, EncryptionFamily, Scheme } from "../schemes/table.js";
import { tdh2 } from "../schemes/tdh2.js";
import { Reader, requireBytes } from "../wire.js";
import { inBytes, inCommittee, inRaw, PublicKey, type Source } from "./public-key.js";

const DECODERS: Record<EncryptionFamily, Decoder<Encrypter>> = { tdh2, hpke };

/** A key that the committee decrypts with. */
export class EncryptionKey extends PublicKey<Encrypter> {
  private constructor(source: Source) {
    super(source, DECODERS, "cannot encrypt; choose an encryption key");
  }

  /** The committee's key of this name. This checks every member's point, so keep the result. */
  static of(committee: Committee, name: string): EncryptionKey {
    return new EncryptionKey(inCommittee(committee, name));
  }

  /** Reads what `toBytes` or `quorate pubkey --format quorate` wrote. */
  static fromBytes(bytes: Uint8Array): EncryptionKey {
    return new EncryptionKey(inBytes(bytes));
  }

  /** Takes a key in its scheme's standard encoding. */
  static fromRaw(scheme: Scheme, raw: Uint8Array): EncryptionKey {
    return new EncryptionKey(inRaw(scheme, raw));
  }

  /** Encrypts to the committee. The label is public, and members decrypt only under the same one. */
  encrypt(label: Uint8Array, plaintext: Uint8Array): Uint8Array {
    requireBytes({ label, plaintext });
    checkLimit("bytes in a label", label.length, limits.label);
    checkLimit("bytes of plaintext", plaintext.length, limits.plaintext);
    // If the randomness ever repeats, observers learn only whether label and plaintext do too.
    const random = randomBytes(32);
    const seed = hash32("encryption seed", random, this.toRaw(), label, plaintext);
    const ciphertext = this.decoded.encrypt(seed, label, plaintext);
    clean(random, seed);
    return ciphertext;
  }

  /**
   * The public check, which a mempool runs on admission. It throws `malformed` with the flaw. A ciphertext
   * that passes can still turn out malformed once it is decrypted.
   */
  check(label: Uint8Array, ciphertext: Uint8Array): void {
    requireBytes({ label, ciphertext });
    this.decoded.check(label, ciphertext);
  }

  /** Decrypts with the 32-byte opening that a member found. It may come from anyone: a false one is refused. */
  decryptWith(label: Uint8Array, ciphertext: Uint8Array, opening: Uint8Array): Uint8Array {
    requireBytes({ label, ciphertext, opening });
    if (!this.decoded.open) throw unsupported(this.scheme, "has no openings; standard and split keys do");
    const plaintext = this.decoded.open(label, ciphertext, opening);
    if (!plaintext) throw notValid("opening", "it does not open this ciphertext");
    return plaintext;
  }
}

/** The label that a ciphertext of any scheme claims. Only {@link EncryptionKey.check} checks anything else. */
export function labelOf(ciphertext: Uint8Array): Uint8Array {
  requireBytes({ ciphertext });
  const isHpke = String.fromCharCode(...ciphertext.subarray(0, 4)) === HPKE_FORMAT.magic;
  const reader = new Reader("ciphertext", (isHpke ? HPKE_FORMAT : TDH2_FORMAT).magic, ciphertext);
  return new Uint8Array(reader.sized(limits.label));
}
