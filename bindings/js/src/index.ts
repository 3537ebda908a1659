export { Committee, type KeySpec, type Member } from "./committee/committee.js";
export { type ErrorCode, type Flaw, QuorateError } from "./error.js";
export { CoinKey, pick } from "./keys/coin.js";
export { EncryptionKey, labelOf } from "./keys/encryption.js";
export { SignatureKey } from "./keys/signature.js";
export { limits } from "./limits.js";
export { uncompress } from "./schemes/bls.js";
export type { Scheme } from "./schemes/table.js";
