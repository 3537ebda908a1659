// What the two formats of ciphertexts share: the label, a head of a fixed length, and a sealed body.

import { equalBytes } from "@noble/curves/utils.js";
import { concatBytes } from "@noble/hashes/utils.js";

import { malformed, QuorateError } from "../error.js";
import { limits } from "../limits.js";
import { opening, Reader, sized } from "../wire.js";

const TAG_LENGTH = 16;

export interface Format {
  readonly magic: string;
  readonly headLength: number;
}

export const TDH2_FORMAT: Format = { magic: "QRct", headLength: 192 };
export const HPKE_FORMAT: Format = { magic: "QRch", headLength: 32 };

export interface Parts {
  readonly label: Uint8Array;
  readonly head: Uint8Array;
  readonly body: Uint8Array;
}

export function writeCiphertext(format: Format, { label, head, body }: Parts): Uint8Array {
  return concatBytes(opening(format.magic), sized(label), head, sized(body));
}

/** Checks the encoding and the label. */
export function readCiphertext(format: Format, label: Uint8Array, bytes: Uint8Array): Parts {
  let parts: Parts;
  try {
    const reader = new Reader("ciphertext", format.magic, bytes);
    parts = {
      label: reader.sized(limits.label),
      head: reader.raw(format.headLength),
      body: reader.sized(limits.plaintext + TAG_LENGTH),
    };
    reader.finish();
  } catch (error) {
    throw malformed(error instanceof QuorateError && error.code === "version" ? "version" : "encoding");
  }
  if (!equalBytes(parts.label, label)) throw malformed("label");
  return parts;
}
