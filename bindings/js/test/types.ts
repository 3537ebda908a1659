// Never run: the compiler checks it against the installed declarations.

import { CoinKey, Committee, EncryptionKey, type ErrorCode, pick, QuorateError, SignatureKey } from "quorate";

export function use(
  bytes: Uint8Array,
  error: unknown,
): [bigint, number, bigint, Uint8Array, ErrorCode | null] {
  const committee = Committee.pin(bytes, "ab").follow("{}", bytes, bytes);
  const coin = CoinKey.of(committee, "leader").verify(bytes, 1n, bytes);
  const key = EncryptionKey.fromRaw("split-encryption", bytes);
  // @ts-expect-error A pin needs a fingerprint.
  Committee.pin(bytes);
  // @ts-expect-error There is no such scheme.
  SignatureKey.fromRaw("rsa", bytes);
  // @ts-expect-error Text is not bytes.
  key.encrypt("label", bytes);
  const code = error instanceof QuorateError ? error.code : null;
  return [committee.epoch, pick(coin, 4), pick(coin, 4n), key.encrypt(bytes, bytes), code];
}
