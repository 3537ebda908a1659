// The package and the Rust library get the same questions, and must give the same answers.

import assert from "node:assert/strict";
import { test } from "node:test";

import { ciphertexts, encryptions } from "./cases/ciphertexts.js";
import { committeeKeys, signedCommittees, spelledCommittees } from "./cases/committees.js";
import { fndsaBounds } from "./cases/fndsa.js";
import { interactiveCommittees } from "./cases/interactive.js";
import { keys } from "./cases/keys.js";
import {
  bip340Edges,
  coins,
  ecdsaEdges,
  ed25519Edges,
  jobs,
  signatures,
  unreducedBls,
} from "./cases/signatures.js";
import { successions } from "./cases/successions.js";
import { answer } from "./support/answer.js";
import { bundle, openPage } from "./support/browser.js";
import { Random, SEED } from "./support/random.js";
import { askRust, spell } from "./support/rust.js";

const FAILED = "verification-failed";
const FLAWS = ["encoding", "version", "label", "proof", "body"].map((flaw) => `malformed ${flaw}`);

// Each group names the refusals that it must reach, so that it cannot pass by testing nothing. Where an
// input can have two faults at once, either may be named, and only the verdict is compared.
const GROUPS = [
  { cases: signedCommittees, reaches: ["invalid", "version", "limit", "unsupported"], anyCause: true },
  { cases: spelledCommittees, reaches: ["invalid"], anyCause: true },
  { cases: interactiveCommittees, reaches: ["invalid", "unsupported"] },
  { cases: committeeKeys, reaches: ["invalid", "unknown-key", "unsupported"] },
  { cases: successions, reaches: ["invalid", "too-few-signers", FAILED] },
  { cases: keys, reaches: ["invalid", "unsupported"], anyCause: true },
  { cases: signatures, reaches: [FAILED], anyCause: true },
  { cases: unreducedBls, reaches: [FAILED] },
  { cases: ed25519Edges, reaches: [FAILED] },
  { cases: bip340Edges, reaches: [FAILED] },
  { cases: jobs, reaches: [FAILED] },
  { cases: ecdsaEdges, reaches: [FAILED, "unsupported"] },
  { cases: coins, reaches: [FAILED, "unsupported"] },
  { cases: encryptions, reaches: ["invalid", "limit"] },
  { cases: ciphertexts, reaches: [...FLAWS, FAILED, "unsupported"] },
].map((group) => {
  const questions = group.cases(new Random(group.cases.name)).map(spell);
  return { ...group, questions, expected: askRust(questions) };
});

function compare({ cases, questions, expected, anyCause }, answers) {
  const verdict = (reply) => (anyCause && reply.error ? "refused" : reply);
  assert.equal(answers.length, questions.length);
  answers.forEach((found, index) => {
    const replies = `Rust: ${JSON.stringify(expected[index])}\nhere: ${JSON.stringify(found)}`;
    const context = `${cases.name} ${index}, SEED=${SEED}\n${replies}\n${JSON.stringify(questions[index])}`;
    assert.deepEqual(verdict(found), verdict(expected[index]), context);
  });
}

for (const group of GROUPS) {
  test(`Node answers as Rust does: ${group.cases.name}`, (t) => {
    const outcomes = group.expected.map((reply) => reply.error ?? "ok");
    for (const outcome of ["ok", ...group.reaches]) assert.ok(outcomes.includes(outcome), `no ${outcome}`);
    compare(group, group.questions.map(answer));
    t.diagnostic(
      `${outcomes.length} questions, ${outcomes.filter((outcome) => outcome === "ok").length} accepted`,
    );
  });
}

test("FN-DSA's bounds lie exactly where Rust has them", () => {
  for (const [index, pair] of fndsaBounds().entries()) {
    const expected = askRust(pair);
    assert.deepEqual(
      expected.map((reply) => "ok" in reply),
      [true, false],
      `pair ${index}`,
    );
    assert.deepEqual(pair.map(spell).map(answer), expected, `pair ${index}`);
  }
});

test("Chromium answers as Rust does", async (t) => {
  const page = await openPage(t, {
    "/index.html": '<!doctype html><meta charset="utf-8"><script type="module" src="answer.js"></script>',
    "/answer.js": await bundle('import { answer } from "./support/answer.js"; globalThis.answer = answer;'),
  });
  for (const group of GROUPS) {
    const ask = (questions) => JSON.parse(questions).map(globalThis.answer);
    compare(group, await page.evaluate(ask, JSON.stringify(group.questions)));
  }
});
