// The package's answer to each of the oracle's questions. This runs in Node and in the browser.

import { bytesToHex as hex, hexToBytes as bytes } from "@noble/hashes/utils.js";
import { CoinKey, Committee, EncryptionKey, labelOf, pick, QuorateError, SignatureKey } from "quorate";

const KEYS = { encryption: EncryptionKey, signature: SignatureKey, coin: CoinKey };
const committee = (file) => Committee.unpinned(bytes(file));
const key = (purpose, encoding) => KEYS[purpose].fromBytes(bytes(encoding));

/** Runs `work` with the platform's next random bytes fixed, so that its ciphertext can be compared. */
function withRandom(random, work) {
  crypto.getRandomValues = (array) => {
    // Later draws only blind scalars.
    delete crypto.getRandomValues;
    array.set(random);
    return array;
  };
  try {
    return work();
  } finally {
    delete crypto.getRandomValues;
  }
}

const QUESTIONS = {
  committee(file) {
    const read = committee(file);
    return { ...read, epoch: `${read.epoch}` };
  },
  "key-of": (purpose, file, name) => hex(KEYS[purpose].of(committee(file), name).toBytes()),
  key: (purpose, encoding) => hex(key(purpose, encoding).toRaw()),
  verify: (encoding, ...rest) => key("signature", encoding).verify(...rest.map(bytes)),
  "verify-der": (encoding, ...rest) => hex(key("signature", encoding).verifyDer(...rest.map(bytes))),
  coin(encoding, label, number, proof, choices) {
    const coin = key("coin", encoding).verify(bytes(label), BigInt(number), bytes(proof));
    return [hex(coin), `${pick(coin, BigInt(choices))}`];
  },
  encrypt(encoding, random, ...rest) {
    const recipient = key("encryption", encoding);
    return withRandom(bytes(random), () => hex(recipient.encrypt(...rest.map(bytes))));
  },
  check: (encoding, ...rest) => key("encryption", encoding).check(...rest.map(bytes)),
  open: (encoding, ...rest) => hex(key("encryption", encoding).decryptWith(...rest.map(bytes))),
  label: (ciphertext) => hex(labelOf(bytes(ciphertext))),
  follow: (old, ...rest) => committee(old).follow(...rest.map(bytes)).fingerprint,
};

/** Any exception but a `QuorateError` escapes, and fails the test. */
export function answer([name, ...rest]) {
  try {
    return { ok: QUESTIONS[name](...rest) ?? null };
  } catch (error) {
    if (!(error instanceof QuorateError)) throw error;
    return { error: error.flaw ? `${error.code} ${error.flaw}` : error.code };
  }
}
