// The Rust side: the `quorate` command, the oracle, and the golden files.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { scratchFolder } from "./install.js";

const root = fileURLToPath(new URL("../../../..", import.meta.url));
const command = resolve(process.env.QUORATE ?? join(root, "target/debug/quorate"));
const oracle = join(dirname(command), "examples/oracle");
const signExample = join(dirname(command), "examples/sign");
const goldenFolder = join(root, "untrusted/tests/golden/0.1.0");

export const hex = (bytes) => Buffer.from(bytes).toString("hex");
export const golden = (path) => readFileSync(join(goldenFolder, path));
export const goldenKeys = () => readdirSync(join(goldenFolder, "keys"));

/** A question as it travels: bytes in hex, and all else as text. */
export const spell = (question) =>
  question.map((part) => (part instanceof Uint8Array ? hex(part) : `${part}`));

/** Rust's answer to each question; see `untrusted/examples/oracle.rs`. */
export function askRust(questions) {
  const input = questions.map((question) => JSON.stringify(spell(question)) + "\n").join("");
  const output = execFileSync(oracle, { input, encoding: "utf8", maxBuffer: Infinity });
  return output.trimEnd().split("\n").map(JSON.parse);
}

/** A new committee on the software back end, in a scratch folder. */
export class Network {
  #folder = scratchFolder();

  constructor(keys, options = ["--members=3"]) {
    const setup = ["setup", "--local", "--dir=net", ...keys.map((key) => `--key=${key}`)];
    this.fingerprint = this.run(...setup, ...options)
      .toString()
      .trim();
    this.file = this.read("net/committee.json");
  }

  path = (name) => join(this.#folder, name);
  read = (name) => readFileSync(this.path(name));
  run = (...words) => execFileSync(command, words, { cwd: this.#folder, stdio: "pipe", maxBuffer: Infinity });
  pubkey = (key, format, ...more) =>
    this.run("pubkey", "--committee=net", `--key=${key}`, `--format=${format}`, ...more);

  #round(key, subject, output = []) {
    const folder = mkdtempSync(this.path("round-"));
    const shares = JSON.parse(this.file).members.map(({ id }) => {
      this.run("share", `--dir=net/${id}`, `--key=${key}`, ...subject, `--out=${folder}/${id}`);
      return `${folder}/${id}`;
    });
    return this.run("combine", "--dir=net/1", `--key=${key}`, ...subject, "--out=-", ...output, ...shares);
  }

  #input(bytes) {
    writeFileSync(this.path("input"), bytes);
    return "--in=input";
  }

  sign(key, message) {
    return this.#round(key, [this.#input(message)]);
  }

  /** Signs under an interactive key; see `untrusted/examples/sign.rs`. */
  signJob(key, message, path = "m") {
    this.#input(message);
    const output = execFileSync(signExample, ["net", key, path, "input"], {
      cwd: this.#folder,
      encoding: "utf8",
    });
    return Buffer.from(/^signature (\w+)$/m.exec(output)[1], "hex");
  }

  decrypt(key, label, ciphertext) {
    return this.#round(key, [`--label-hex=${hex(label)}`, this.#input(ciphertext)]);
  }

  toss(key, label, number) {
    rmSync(this.path("proof"), { force: true });
    const coin = this.#round(key, [`--label-hex=${hex(label)}`, `--toss=${number}`], ["--proof-out=proof"]);
    return { coin, proof: this.read("proof") };
  }
}
