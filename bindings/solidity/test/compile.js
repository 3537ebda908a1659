// Compiles the harness and the example. They import the library from its packed tarball, as users do.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import solc from "solc";

import { install, scratchFolder } from "../../js/test/support/install.js";

const root = fileURLToPath(new URL("..", import.meta.url));
const project = scratchFolder();
const tarball = execFileSync("npm", ["pack", "--silent", root], { cwd: project, encoding: "utf8" });
install(project, join(project, tarball.trim()));

/** Gives `Harness` and `Bridge`, each with its ABI and its code. Any warning is a failure. */
export function compile(settings) {
  const source = (path) => ({ content: readFileSync(join(root, path), "utf8") });
  const sources = { Harness: source("test/Harness.sol"), Bridge: source("example/Bridge.sol") };
  const outputSelection = Object.fromEntries(
    Object.keys(sources).map((name) => [name, { [name]: ["abi", "evm.bytecode.object"] }]),
  );
  const input = {
    language: "Solidity",
    sources,
    settings: { evmVersion: "prague", outputSelection, ...settings },
  };
  const read = (path) => ({ contents: readFileSync(join(project, "node_modules", path), "utf8") });
  const { contracts, errors = [] } = JSON.parse(solc.compile(JSON.stringify(input), { import: read }));
  assert.deepEqual(
    errors.map((error) => error.formattedMessage),
    [],
  );
  return { ...contracts.Harness, ...contracts.Bridge };
}
