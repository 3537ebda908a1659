// The table of schemes. It is plain data, so a bundle holds only the mathematics of the keys that it uses.

export type EncryptionFamily = "tdh2" | "hpke";
export type SignatureFamily =
  "bls" | "bls-g2" | "ed25519" | "bip340" | "p256" | "secp256k1" | "mldsa44" | "slhdsa128f" | "fndsa1024";
export type CoinFamily = "ristretto-coin" | "bls-coin" | "hmac";
export type Family = EncryptionFamily | SignatureFamily | CoinFamily;
export type Forensics = "direct" | "combinatorial" | "proved" | "none";
export type Protocol = "cggmp" | "dkls" | "djnpo";

export interface Row {
  readonly code: number;
  readonly family: Family;
  /** The length of one verification key. A common key is not shared, and has none. */
  readonly verificationLength?: number;
  /** The forensics that a key may have, where there is more than `direct`. */
  readonly forensics?: readonly Forensics[];
  /** Whether a key may sign digests instead of messages. */
  readonly takesDigests?: true;
  /** Whether its members sign in several rounds. */
  readonly isInteractive?: true;
  /** Whether a key must name a protocol. */
  readonly takesProtocol?: true;
  /** Whether a key has a chain code, from which others derive. */
  readonly derivesKeys?: true;
}

const SEARCHES = ["direct", "combinatorial"] as const;
const DERIVING = { verificationLength: 33, isInteractive: true, derivesKeys: true } as const;
const SHARED_ECDSA = { ...DERIVING, takesDigests: true, takesProtocol: true } as const;

const TABLE = {
  "standard-encryption": { code: 1, family: "tdh2", verificationLength: 32 },
  "split-encryption": { code: 2, family: "tdh2", verificationLength: 32, forensics: SEARCHES },
  "common-encryption": { code: 3, family: "hpke" },
  "standard-signature": { code: 4, family: "bls", verificationLength: 96 },
  "split-signature": { code: 5, family: "bls", verificationLength: 96, forensics: SEARCHES },
  "common-signature": { code: 6, family: "ed25519" },
  "standard-coin": { code: 7, family: "ristretto-coin", verificationLength: 32 },
  "split-coin": { code: 8, family: "ristretto-coin", verificationLength: 32, forensics: ["proved", "none"] },
  "common-coin": { code: 9, family: "hmac" },
  "standard-coin-bls": { code: 10, family: "bls-coin", verificationLength: 96 },
  "split-coin-bls": { code: 11, family: "bls-coin", verificationLength: 96, forensics: SEARCHES },
  "common-signature-bls": { code: 12, family: "bls" },
  "common-signature-p256": { code: 13, family: "p256", takesDigests: true },
  "common-signature-secp256k1": { code: 14, family: "secp256k1", takesDigests: true },
  "common-signature-mldsa44-secp256k1": { code: 15, family: "mldsa44" },
  "common-signature-slhdsa128f-secp256k1": { code: 16, family: "slhdsa128f" },
  "common-signature-fndsa1024-secp256k1": { code: 17, family: "fndsa1024" },
  "standard-signature-g2": { code: 18, family: "bls-g2", verificationLength: 48 },
  "split-signature-g2": { code: 19, family: "bls-g2", verificationLength: 48, forensics: SEARCHES },
  "split-signature-ed25519": { code: 20, family: "ed25519", verificationLength: 32, isInteractive: true },
  "split-signature-bip340": { code: 21, family: "bip340", ...DERIVING },
  "standard-signature-secp256k1": { code: 22, family: "secp256k1", ...SHARED_ECDSA },
  "standard-signature-p256": { code: 23, family: "p256", ...SHARED_ECDSA },
} as const;

/** What a key does, and in which variant. */
export type Scheme = keyof typeof TABLE;

export const ROWS: Readonly<Record<Scheme, Row>> = TABLE;
export const SCHEMES = Object.keys(TABLE) as readonly Scheme[];

/** How one family's keys are read. */
export interface Decoder<Key> {
  /** Gives nothing unless `raw` is the standard encoding of a key that is safe to use. */
  key(raw: Uint8Array, digests: boolean): Key | undefined;
  /** Whether this is a verification key. The identity is one: a faulty dealer can make its own share zero. */
  isVerificationKey?(bytes: Uint8Array): boolean;
}

/** The public side of a signature scheme. */
export interface Verifier {
  verify(message: Uint8Array, signature: Uint8Array): boolean;
  /** ECDSA only: the fixed-size form of a valid signature in DER. */
  verifyDer?(message: Uint8Array, der: Uint8Array): Uint8Array | undefined;
  /** BLS only: the key as the precompiles take it. */
  toEip2537?(): Uint8Array;
}

/** The public side of an encryption scheme. */
export interface Encrypter {
  /** The seed must be secret and never used again. */
  encrypt(seed: Uint8Array, label: Uint8Array, plaintext: Uint8Array): Uint8Array;
  /** The public check, which throws the flaw. */
  check(label: Uint8Array, ciphertext: Uint8Array): void;
  /** TDH2 only: decrypts with a seed that a member recovered. */
  open?(label: Uint8Array, ciphertext: Uint8Array, seed: Uint8Array): Uint8Array | undefined;
}
