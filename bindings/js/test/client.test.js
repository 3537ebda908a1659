// The package as an application uses it, against a committee that the `quorate` command runs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

import { CoinKey, Committee, EncryptionKey, limits, pick, SignatureKey, uncompress } from "quorate";

import { bundle, openPage } from "./support/browser.js";
import { identity } from "./support/forge.js";
import { install } from "./support/install.js";
import { golden, hex, Network } from "./support/rust.js";

const ENCRYPTION = ["standard-encryption", "split-encryption", "common-encryption"];
const network = new Network(
  [
    ...ENCRYPTION.map((name) => `${name}=${name}`),
    ...["votes=split-signature", "pay=common-signature-p256", "leader=split-coin-bls"],
    ...["mempool=split-encryption", "blocks=standard-signature-g2"],
  ],
  ["--members=4", "--weights=2,1,2,2"],
);
const committee = Committee.pin(network.file, network.fingerprint);
const [label, message] = [Buffer.from("chain-7"), Buffer.from("pay 10 to account 4")];
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const refused = (code, text = /./) => ({ name: "QuorateError", code, message: text });

test("the tests import the installed tarball", () => {
  assert.equal(fileURLToPath(import.meta.resolve("quorate")), here("node_modules/quorate/dist/index.js"));
});

test("installed outside the checkout, it runs the README's program", () => {
  const { version } = JSON.parse(readFileSync(here("../package.json")));
  install(network.path("."), here(`quorate-${version}.tgz`));
  const readme = network.read("node_modules/quorate/README.md").toString();
  writeFileSync(network.path("main.mjs"), /```js\n(.*?)```/s.exec(readme)[1]);
  execFileSync(process.execPath, ["main.mjs", network.fingerprint], { cwd: network.path(".") });
  assert.deepEqual(network.decrypt("mempool", label, network.read("transaction.enc")), message);
});

test("it reads the members' weights", () => {
  const weights = committee.members.map(({ weight }) => weight);
  assert.deepEqual([weights, committee.size, committee.faults], [[2, 1, 2, 2], 7, 3]);
});

test("it follows the successions that `quorate succeed` and `quorate verify` write", () => {
  const [old, next] = [1, 2].map((epoch) => golden(`epoch-${epoch}/committee.json`));
  writeFileSync(network.path("old.json"), old);
  writeFileSync(network.path("next.json"), next);
  const names = [1, 2, 7].map((id) => {
    writeFileSync(network.path(`${id}.pem`), identity(id).export({ format: "pem", type: "pkcs8" }), {
      mode: 0o600,
    });
    network.run(
      "succeed",
      "--dir=old.json",
      `--identity=${id}.pem`,
      "--successor=next.json",
      `--out=${id}.signed`,
    );
    return `${id}.signed`;
  });
  network.run(
    "verify",
    "--committee=old.json",
    "--successor=next.json",
    "--out=whole",
    "--succession",
    ...names,
  );
  const trusted = Committee.pin(old, JSON.parse(old).fingerprint);
  const follow = (...files) => trusted.follow(next, ...files.map(network.read)).fingerprint;
  assert.equal(follow("whole"), JSON.parse(next).fingerprint);
  assert.equal(follow(...names), JSON.parse(next).fingerprint);
  assert.throws(() => follow(names[0]), refused("too-few-signers"));
});

test("its types check in a strict program", () => {
  const options = ["--ignoreConfig", "--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
  const output = execFileSync(here("../node_modules/.bin/tsc"), [...options, here("types.ts")]);
  assert.equal(output.toString(), "");
});

test("a pin takes its own committee, however the fingerprint was pasted, and no other", () => {
  for (const pasted of [network.fingerprint.toUpperCase(), ` 0x${network.fingerprint}\r\n`]) {
    assert.equal(Committee.pin(network.file.toString(), pasted).fingerprint, network.fingerprint);
  }
  const other = golden("epoch-1/committee.json");
  assert.throws(() => Committee.pin(other, network.fingerprint), refused("other-committee"));
  const claimed = JSON.stringify({ ...JSON.parse(other), fingerprint: network.fingerprint });
  assert.throws(() => Committee.pin(claimed, network.fingerprint), refused("invalid", /not the hash/));
  assert.throws(() => Committee.pin(network.file, ""), refused("invalid", /64 hex digits/));
  assert.throws(() => Committee.pin(network.file), TypeError);
});

test("a later version is refused by name, and hostile text is quoted short and escaped", () => {
  const text = network.file.toString();
  const later = text.replace('"version": 2', '"version": 3, "new": 1');
  assert.throws(() => Committee.unpinned(later), refused("version", /version 3.*upgrade/));
  const hostile = text.replace('"name"', JSON.stringify("\x1b[2J\u202e" + "x".repeat(1e6)));
  assert.throws(() => Committee.unpinned(hostile), refused("invalid", /^[ -~]{50,200}, at line 5$/));
});

test("the committee decrypts what the package encrypts, and no two ciphertexts are alike", () => {
  for (const name of ENCRYPTION) {
    const key = EncryptionKey.of(committee, name);
    const ciphertext = key.encrypt(label, message);
    assert.deepEqual(network.decrypt(name, label, ciphertext), message);
    assert.notDeepEqual(key.encrypt(label, message), ciphertext);
  }
});

test("the limits are reached, and not passed", () => {
  const key = EncryptionKey.of(committee, "common-encryption");
  const [longLabel, longest] = [Buffer.alloc(limits.label, 1), Buffer.alloc(limits.plaintext, 2)];
  const ciphertext = key.encrypt(longLabel, longest);
  key.check(longLabel, ciphertext);
  assert.ok(network.decrypt("common-encryption", longLabel, ciphertext).equals(longest));
  assert.throws(() => key.encrypt(label, Buffer.alloc(limits.plaintext + 1)), refused("limit"));

  const longer = Buffer.concat([ciphertext, Buffer.of(0)]);
  longer.writeUInt32BE(limits.plaintext + 17, 9 + limits.label + 32);
  assert.throws(() => key.check(longLabel, longer), { code: "malformed", flaw: "encoding" });

  const padded = network.file.toString().padEnd(limits.file);
  assert.equal(Committee.unpinned(padded).fingerprint, network.fingerprint);
  assert.throws(() => Committee.unpinned(`${padded} `), refused("limit"));
});

test("it verifies what `quorate combine` writes", () => {
  for (const name of ["votes", "blocks"])
    SignatureKey.of(committee, name).verify(message, network.sign(name, message));
  const pay = SignatureKey.fromRaw("common-signature-p256", SignatureKey.of(committee, "pay").toRaw());
  pay.verify(message, pay.verifyDer(message, network.sign("pay", message)));
  const { coin, proof } = network.toss("leader", label, 42);
  assert.equal(hex(CoinKey.of(committee, "leader").verify(label, 42, proof)), hex(coin));
  const read = (file) => golden(`keys/split-coin/${file}`);
  assert.equal(pick(read("result"), 1_000_003), Number(read("pick").readBigUInt64BE()));
});

test("a key keeps its own copy of its bytes", () => {
  const bytes = network.pubkey("common-encryption", "quorate");
  const [key, expected] = [EncryptionKey.fromBytes(bytes), hex(bytes)];
  bytes.fill(0);
  key.toRaw().fill(0);
  assert.equal(hex(key.toBytes()), expected);
});

test("an argument that could be misread is refused", () => {
  const [key, leader] = [EncryptionKey.of(committee, "split-encryption"), CoinKey.of(committee, "leader")];
  assert.throws(() => key.encrypt(label, "0xab"), /plaintext must be a Uint8Array/);
  assert.throws(() => Committee.unpinned(JSON.parse(network.file)), TypeError);
  for (const number of [2 ** 53, 1.5, "1", NaN])
    assert.throws(() => leader.verify(label, number, label), TypeError);
  for (const number of [-1, 2n ** 64n]) assert.throws(() => leader.verify(label, number, label), RangeError);
  assert.throws(() => pick(Buffer.alloc(32), 0), RangeError);
  assert.throws(() => pick(Buffer.alloc(48), 2), refused("invalid"));
  assert.throws(() => uncompress(Buffer.of(0xc0, ...Buffer.alloc(47))), refused("invalid"));
  assert.throws(() => SignatureKey.of(committee, "pay").toEip2537(), refused("unsupported"));
});

test("a wallet that only encrypts bundles no other curve", async (t) => {
  const size = async (names) => {
    const code = await bundle(`export ${names} from "quorate";`, { minify: true });
    t.diagnostic(`${names}: ${code.length} bytes, ${gzipSync(code).length} gzipped`);
    return code;
  };
  const [wallet, whole] = [await size("{ Committee, EncryptionKey }"), await size("*")];
  // The moduli of BLS12-381, secp256k1 and ML-DSA.
  for (const constant of ["1a0111ea397fe69a", "fffffffefffffc2f", "8380417"]) {
    assert.deepEqual([wallet.includes(constant), whole.includes(constant)], [false, true], constant);
  }
});

test("the example page encrypts a transaction in Chromium, to the pinned committee only", async (t) => {
  const page = await openPage(t, {
    "/index.html": readFileSync(here("../example/index.html")),
    "/bundle.js": await bundle(readFileSync(here("../example/main.js"), "utf8")),
  });
  await page.getByLabel("Committee file").setInputFiles(network.path("net/committee.json"));
  await page.getByLabel("Fingerprint").fill(network.fingerprint);
  await page.getByLabel("Transaction").fill("pay 10 € to account 4");
  await page.getByRole("button", { name: "Encrypt" }).click();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Save the").click()]);
  const ciphertext = readFileSync(await download.path());
  assert.equal(await page.locator("#ciphertext").textContent(), hex(ciphertext));
  assert.equal(network.decrypt("split-encryption", label, ciphertext).toString(), "pay 10 € to account 4");

  await page.getByLabel("Fingerprint").fill("00".repeat(32));
  await page.getByRole("button", { name: "Encrypt" }).click();
  await page.getByText("not the pinned").waitFor();
  assert.equal(await page.locator("#ciphertext").textContent(), "");
});
