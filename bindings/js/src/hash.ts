// The one way in which Quorate hashes: SHA-512 over a domain and length-prefixed fields.

import { sha512 } from "@noble/hashes/sha2.js";
import { clean, utf8ToBytes } from "@noble/hashes/utils.js";

import { u64 } from "./wire.js";

/** `H` of the formats. */
export function hash(domain: string, ...fields: Uint8Array[]): Uint8Array {
  const state = sha512.create();
  for (const field of [utf8ToBytes(`quorate/1/${domain}`), ...fields]) {
    state.update(u64(field.length)).update(field);
  }
  return state.digest();
}

/** `H32` of the formats. */
export function hash32(domain: string, ...fields: Uint8Array[]): Uint8Array {
  const wide = hash(domain, ...fields);
  const half = wide.slice(0, 32);
  clean(wide);
  return half;
}

/** One block of `Stream` of the formats. */
export function streamBlock(index: number, domain: string, ...fields: Uint8Array[]): Uint8Array {
  const seed = hash32(domain, ...fields);
  const block = hash("stream", seed, u64(index));
  clean(seed);
  return block;
}
