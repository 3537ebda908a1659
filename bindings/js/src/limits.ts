import { QuorateError } from "./error.js";

/** The sizes that Quorate accepts. */
export const limits = /* @__PURE__ */ Object.freeze({
  /** Members in a committee, and their total weight. */
  members: 1024,
  /** Keys in a committee. */
  keys: 64,
  /** Bytes in a plaintext. */
  plaintext: 16 << 20,
  /** Bytes in a label. */
  label: 1024,
  /** Bytes in the name of a key, a committee or a chain. */
  name: 64,
  /** Bytes in a committee file. */
  file: 24 << 20,
});

export function checkLimit(what: string, size: number, limit: number): void {
  if (size > limit) throw new QuorateError("limit", `too many ${what}: ${size}, and the limit is ${limit}`);
}
