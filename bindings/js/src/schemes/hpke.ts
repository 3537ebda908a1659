// The sender's side of HPKE (RFC 9180) in base mode, with X25519, HKDF-SHA-256 and ChaCha20-Poly1305.

import { chacha20poly1305 } from "@noble/ciphers/chacha.js";
import { x25519 } from "@noble/curves/ed25519.js";
import { expand, extract } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { clean, concatBytes, utf8ToBytes } from "@noble/hashes/utils.js";

import { attempt, malformed } from "../error.js";
import { streamBlock } from "../hash.js";
import { u16, u8 } from "../wire.js";
import { HPKE_FORMAT, readCiphertext, writeCiphertext } from "./ciphertext.js";
import type { Decoder, Encrypter } from "./table.js";

const INFO = "quorate/1/common-encryption";
const BASE_MODE = 0;
// The version, then the ids of the KEM (0x20), and for the whole suite also of the KDF (1) and the AEAD (3).
const KEM = "HPKE-v1KEM\x00\x20";
const SUITE = "HPKE-v1HPKE\x00\x20\x00\x01\x00\x03";

/** X25519 clears the cofactor of any scalar, so exactly the points of low order give zero, which is refused. */
function isSafePoint(point: Uint8Array): boolean {
  return attempt(() => x25519.getSharedSecret(new Uint8Array(32), point)) !== undefined;
}

/** The single-shot `Seal` of section 6.1. The label is the associated data. */
function seal(recipient: Uint8Array, seed: Uint8Array, label: Uint8Array, plaintext: Uint8Array): Uint8Array {
  const secrets: Uint8Array[] = [];
  const secret = (bytes: Uint8Array): Uint8Array => {
    secrets.push(bytes);
    return bytes;
  };
  // `LabeledExtract` and `LabeledExpand` of section 4.
  const extracted = (tag: string, material: Uint8Array, salt?: Uint8Array): Uint8Array =>
    secret(extract(sha256, secret(concatBytes(utf8ToBytes(tag), material)), salt));
  const expanded = (tag: string, key: Uint8Array, info: Uint8Array, length: number): Uint8Array =>
    secret(expand(sha256, key, concatBytes(u16(length), utf8ToBytes(tag), info), length));
  const empty = new Uint8Array();

  // `DeriveKeyPair` of section 7.1.3, then `Encap` of section 4.1.
  const material = secret(streamBlock(0, "hpke ephemeral", seed)).subarray(0, 32);
  const ephemeral = expanded(KEM + "sk", extracted(KEM + "dkp_prk", material), empty, 32);
  const enc = x25519.getPublicKey(ephemeral);
  const agreed = extracted(KEM + "eae_prk", secret(x25519.getSharedSecret(ephemeral, recipient)));
  const shared = expanded(KEM + "shared_secret", agreed, concatBytes(enc, recipient), 32);

  // `KeySchedule` of section 5.1, with no pre-shared key.
  const hashes = [extracted(SUITE + "psk_id_hash", empty), extracted(SUITE + "info_hash", utf8ToBytes(INFO))];
  const context = concatBytes(u8(BASE_MODE), ...hashes);
  const root = extracted(SUITE + "secret", empty, shared);
  const key = expanded(SUITE + "key", root, context, 32);
  const nonce = expanded(SUITE + "base_nonce", root, context, 12);

  const body = chacha20poly1305(key, nonce, label).encrypt(plaintext);
  clean(...secrets);
  return writeCiphertext(HPKE_FORMAT, { label, head: enc, body });
}

function check(label: Uint8Array, ciphertext: Uint8Array): void {
  if (!isSafePoint(readCiphertext(HPKE_FORMAT, label, ciphertext).head)) throw malformed("encoding");
}

export const hpke: Decoder<Encrypter> = {
  key: (raw) => (isSafePoint(raw) ? { encrypt: (...rest) => seal(raw, ...rest), check } : undefined),
};
