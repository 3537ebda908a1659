// Headless Chromium, with a server on loopback. The browser reaches nothing else.

import { execSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { extname } from "node:path";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";
import { chromium } from "playwright-core";

const tests = fileURLToPath(new URL("..", import.meta.url));
const TYPES = { ".html": "text/html", ".js": "text/javascript" };

/** A module as a browser gets it, with `quorate` taken from the installed tarball. */
export async function bundle(contents, options = {}) {
  const settings = { bundle: true, format: "esm", platform: "browser", write: false, ...options };
  return (await build({ stdin: { contents, resolveDir: tests }, ...settings })).outputFiles[0].text;
}

/** Serves `files` by path, and opens `/index.html`. Both end with the test. */
export async function openPage(test, files) {
  const server = createServer(({ url }, response) => {
    response.writeHead(url in files ? 200 : 404, { "content-type": TYPES[extname(url)] ?? "text/plain" });
    response.end(files[url]);
  }).listen(0, "127.0.0.1");
  test.after(() => server.close().closeAllConnections());
  await once(server, "listening");

  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim(),
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--disable-quic",
      "--no-first-run",
      "--disable-gpu",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
  test.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/index.html`);
  return page;
}
