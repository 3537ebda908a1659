/** The kinds of {@link QuorateError}. */
export type ErrorCode =
  | "invalid"
  | "version"
  | "limit"
  | "other-committee"
  | "unknown-key"
  | "unsupported"
  | "malformed"
  | "too-few-signers"
  | "verification-failed";

/** What is wrong with a malformed ciphertext. Every honest member finds the same flaw. */
export type Flaw = "encoding" | "version" | "label" | "proof" | "body";

/** Why data was refused. An argument of the wrong type is a `TypeError` instead. */
export class QuorateError extends Error {
  override readonly name = "QuorateError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    /** Set exactly if the code is `malformed`. */
    readonly flaw?: Flaw,
  ) {
    super(message);
  }
}

const FLAWS: Record<Flaw, string> = {
  encoding: "it is cut, holds an invalid point or scalar, or is not a ciphertext of this scheme",
  version: "it has a format version that this release does not know",
  label: "it has another label than the expected one",
  proof: "its proof does not hold; it was changed, or made for another key",
  body: "its body does not open; it was changed, or made for another key",
};

export function malformed(flaw: Flaw): QuorateError {
  return new QuorateError("malformed", `the ciphertext is malformed: ${FLAWS[flaw]}`, flaw);
}

export function invalid(what: string, problem: string): QuorateError {
  return new QuorateError("invalid", `invalid ${what}: ${problem}`);
}

export function notValid(what: string, problem: string): QuorateError {
  return new QuorateError("verification-failed", `the ${what} is not valid: ${problem}`);
}

export function unsupported(scheme: string, problem: string): QuorateError {
  return new QuorateError("unsupported", `a ${scheme} key ${problem}`);
}

export function unknownVersion(what: string, found: number | bigint, known: number): QuorateError {
  const problem = `has format version ${found}, and this release reads up to version ${known}`;
  return new QuorateError("version", `this ${what} ${problem}; upgrade Quorate`);
}

/** The start of someone else's text, in a form that a terminal or a log shows as it is. */
export function quote(text: string): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text.slice(0, 80)).replace(/[^ -~]/g, escape) + (text.length > 80 ? "..." : "");
}

/** Runs a decoder of `@noble`'s, which refuses by throwing. */
export function attempt<T>(decode: () => T): T | undefined {
  try {
    return decode();
  } catch {
    return undefined;
  }
}
