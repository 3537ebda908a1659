// Operators' signatures: those that publish a committee, and those that name its successor.

import { equalBytes } from "@noble/curves/utils.js";

import { invalid, notValid, QuorateError } from "../error.js";
import { hash } from "../hash.js";
import { limits } from "../limits.js";
import { ed25519Key } from "../schemes/ed25519.js";
import { Reader } from "../wire.js";
import { isRising } from "./body.js";
import type { CommitteeFile } from "./file.js";
import { absent, size, weightOf } from "./weights.js";

type Signed = CommitteeFile["signatures"][number];

/** Whether the member has a seat in `file`, and its operator made the signature. */
function isGenuine(file: CommitteeFile, { member, signature }: Signed, statement: Uint8Array): boolean {
  const seat = file.members.find(({ id }) => id === member);
  return !!seat && !!ed25519Key(seat.operator)?.verify(statement, signature);
}

/** Checks the members' keys, and that operators who weigh `n - absent` have signed the file's fingerprint. */
export function checkEndorsements(file: CommitteeFile): void {
  const signers = new Set(file.signatures.map(({ member }) => member));
  if (signers.size < file.signatures.length) throw invalid("committee", "an operator signs it twice");
  const [have, need] = [weightOf(file, signers), size(file) - absent(file)];
  if (have < need) throw invalid("committee", `its signers weigh ${have}, and it needs ${need}`);

  const statement = hash("committee endorsement", file.fingerprint);
  const forged = file.signatures.find((signed) => !isGenuine(file, signed, statement));
  if (forged) throw invalid("committee", `the signature of ${forged.member} is not that member's operator's`);
  const weak = file.members.find(({ validity }) => !ed25519Key(validity));
  if (weak) throw invalid("committee", `member ${weak.id}'s validity key is not a point of prime order`);
}

function readSuccession(bytes: Uint8Array): { from: Uint8Array; to: Uint8Array; signatures: Signed[] } {
  const reader = new Reader("succession", "QRsu", bytes);
  const [from, to] = [reader.raw(32), reader.raw(32)];
  const signatures = Array.from({ length: reader.count(limits.members) }, () => ({
    member: reader.number(2),
    signature: reader.raw(64),
  }));
  reader.finish();
  if (!isRising([0, ...signatures.map(({ member }) => member)])) {
    throw reader.invalid("its signers are not ids in rising order");
  }
  return { from, to, signatures };
}

/** Checks that operators who weigh `n-t` in `old` have signed for `next`. One false signature refuses all. */
export function checkSuccession(
  old: CommitteeFile,
  next: CommitteeFile,
  proofs: readonly Uint8Array[],
): void {
  const successions = proofs.map(readSuccession);
  if (!next.previous || !equalBytes(next.previous, old.fingerprint) || next.epoch !== old.epoch + 1n) {
    throw notValid("succession", "the successor does not name this committee as the epoch before its own");
  }
  const statement = hash("succession", old.fingerprint, next.fingerprint);
  const signers = new Set<number>();
  for (const { from, to, signatures } of successions) {
    if (!equalBytes(from, old.fingerprint) || !equalBytes(to, next.fingerprint)) {
      throw notValid("succession", "it is about other committees; compare the fingerprints");
    }
    if (!signatures.every((signed) => isGenuine(old, signed, statement))) {
      throw notValid("succession", "it holds a signature that is not its old operator's");
    }
    for (const { member } of signatures) signers.add(member);
  }
  const [have, need] = [weightOf(old, signers), size(old) - old.faults];
  if (have < need) {
    const message = `the old operators who have signed the succession weigh ${have}, and it needs n-t = ${need}`;
    throw new QuorateError("too-few-signers", message);
  }
}
