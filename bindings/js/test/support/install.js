// Projects outside the checkout, which see nothing of it but what a package holds.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** It is removed when the process ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "quorate-"));
  process.on("exit", () => rmSync(folder, { recursive: true }));
  return folder;
}

export function install(project, tarball) {
  const options = ["--prefix", project, "--prefer-offline", "--no-audit", "--no-fund"];
  execFileSync("npm", ["install", ...options, tarball], { stdio: "pipe" });
}
