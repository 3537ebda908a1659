// The library in an EVM, with the keys, signatures and coins of a committee that the `quorate` command runs.

import assert from "node:assert/strict";
import { test } from "node:test";

import { createFeeMarket1559Tx } from "@ethereumjs/tx";
import { createAccount, createAddressFromString } from "@ethereumjs/util";
import { runTx } from "@ethereumjs/vm";
import { AbiCoder, getBytes, hexlify } from "ethers";

import { join, number, publicKey } from "../../js/test/support/forge.js";
import { CoinKey, Committee, SignatureKey, uncompress } from "../../js/test/support/package.js";
import {
  blsGroupOf,
  blsPointsNear,
  outsideSubgroup,
  signatureWithRoom,
} from "../../js/test/support/points.js";
import { Random } from "../../js/test/support/random.js";
import { askRust, Network } from "../../js/test/support/rust.js";
import { Contract, GAS_LIMIT, startChain } from "./chain.js";
import { compile } from "./compile.js";

const IN_G1 = ["standard-signature", "split-signature", "common-signature-bls"];
const IN_G2 = ["standard-signature-g2", "split-signature-g2"];
const COINS = ["standard-coin-bls", "split-coin-bls"];
const REFUSALS = ["InvalidPoint", "PrecompileFailed", "VerificationFailed"];
const MOST_GAS = 140_000;

const network = new Network(
  [
    ...[...IN_G1, ...IN_G2, ...COINS].map((name) => `${name}=${name}`),
    "wallet=common-signature-secp256k1,digests=true",
  ],
  ["--members=4", "--weights=1,2,2,2"],
);
const random = new Random("solidity");
const [message, label, toss] = [random.bytes(32), Buffer.from("block"), 2n ** 40n + 7n];
const printed = (name, format) => network.pubkey(name, format).toString().trim();
const forms = (name) => ({
  key: getBytes(printed(name, "eip2537")),
  encoding: network.pubkey(name, "quorate"),
});
const signed = (name) => ({ ...forms(name), signature: network.sign(name, message) });
const [short, long] = [signed("split-signature"), signed("split-signature-g2")];
const tossed = { ...forms("split-coin-bls"), ...network.toss("split-coin-bls", label, toss) };

const OPTIMISED = { optimizer: { enabled: true, runs: 200 } };
const compiled = compile(OPTIMISED);
const harness = await Contract.deploy(await startChain("prague"), compiled.Harness);
const errorOf = async (...call) => (await harness.call(...call)).error;

/** For each function, a call that succeeds. */
const CALLS = {
  "verify in G1": ["verify", short.key, message, short.signature],
  "verifyUncompressed in G1": ["verifyUncompressed", short.key, message, uncompress(short.signature)],
  verifyCoin: ["verifyCoin", tossed.key, label, toss, tossed.proof],
  verifyCoinUncompressed: ["verifyCoinUncompressed", tossed.key, label, toss, uncompress(tossed.proof)],
  coin: ["coin", tossed.key, label, toss, tossed.proof],
  pick: ["pick", tossed.coin, 100],
  "verify in G2": ["verify", long.key, message, long.signature],
  "verifyUncompressed in G2": ["verifyUncompressed", long.key, message, uncompress(long.signature)],
};

async function gasOfEachCall(contract) {
  const table = {};
  for (const [name, call] of Object.entries(CALLS)) {
    const { gas, error } = await contract.call(...call);
    assert.equal(error, undefined, name);
    table[name] = gas;
  }
  return table;
}

test("the command and the JavaScript package give a key in the same form", () => {
  const committee = Committee.pin(network.file, network.fingerprint);
  for (const name of [...IN_G1, ...IN_G2, ...COINS]) {
    const key = (COINS.includes(name) ? CoinKey : SignatureKey).of(committee, name);
    assert.equal(hexlify(key.toEip2537()), printed(name, "eip2537"));
  }
});

test("each BLS scheme's signature verifies, for its own message only", async () => {
  for (const [index, name] of [...IN_G1, ...IN_G2].entries()) {
    const text = random.bytes(index % 3 === 0 ? 0 : 1000 * index);
    const [key, signature] = [printed(name, "eip2537"), network.sign(name, text)];
    assert.equal(await errorOf("verify", key, text, signature), undefined, name);
    assert.equal(await errorOf("verify", key, join(text, "\0"), signature), "VerificationFailed", name);
  }
});

test("each BLS coin is the one that the members got, for its own toss only", async () => {
  for (const name of COINS) {
    const [key, { coin, proof }] = [printed(name, "eip2537"), network.toss(name, label, toss)];
    assert.equal((await harness.call("coin", key, label, toss, proof)).value, hexlify(coin));
    assert.equal(await errorOf("coin", key, label, toss + 1n, proof), "VerificationFailed");
    assert.equal(await errorOf("coin", key, join(label, "s"), toss, proof), "VerificationFailed");
  }
  const asMessage = join(number(8, toss), label);
  assert.equal(await errorOf("verify", tossed.key, asMessage, tossed.proof), "VerificationFailed");
});

test("a pick is Rust's, also where half of all draws are thrown away", async () => {
  const counts = [
    1n,
    7n,
    2n ** 32n,
    2n ** 63n,
    2n ** 64n - 1n,
    ...[1n, 2n, 3n, 4n, 5n, 6n].map((more) => 2n ** 63n + more),
  ];
  const expected = askRust(
    counts.map((count) => ["coin", tossed.encoding, label, toss, tossed.proof, count]),
  );
  for (const [index, count] of counts.entries()) {
    assert.equal(`${(await harness.call("pick", tossed.coin, count)).value}`, expected[index].ok[1]);
  }
  assert.equal(await errorOf("pick", tossed.coin, 0), "NoChoices");
});

test("it accepts and refuses the signatures and proofs that Rust does", async () => {
  const near = (valid) => [
    valid,
    Buffer.of(),
    ...blsPointsNear(valid),
    ...random.some(6, () => random.damage(valid)),
  ];
  // Here `x` plus the modulus fits beside the flags, and would name the same point.
  const roomy = signatureWithRoom(message, "BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_");
  const unreduced = {
    ...roomy,
    key: uncompress(roomy.key),
    encoding: publicKey("split-signature", roomy.key),
  };
  const cases = [
    ...[short, long, unreduced].flatMap(({ key, encoding, signature }) =>
      near(signature).map((bytes) => [
        ["verify", encoding, message, bytes],
        ["verify", key, message, bytes],
      ]),
    ),
    ...near(tossed.proof).map((bytes) => [
      ["coin", tossed.encoding, label, toss, bytes, 1],
      ["verifyCoin", tossed.key, label, toss, bytes],
    ]),
  ];
  const expected = askRust(cases.map(([question]) => question));
  const errors = new Set();
  for (const [index, [, call]] of cases.entries()) {
    const error = await errorOf(...call);
    assert.equal(error === undefined, "ok" in expected[index], `${hexlify(call.at(-1))}: ${error}`);
    errors.add(error);
  }
  assert.deepEqual(errors, new Set([undefined, ...REFUSALS]));
  // The precompile would refuse this one too, and burn the gas.
  assert.equal(await errorOf("uncompress", blsPointsNear(roomy.signature).at(-1)), "InvalidPoint");
});

test("it finds the second coordinate that another implementation does", async () => {
  for (const { signature } of [short, long]) {
    let point = blsGroupOf(signature).fromBytes(signature);
    for (let count = 0; count < 16; count++, point = point.double()) {
      const compressed = point.toBytes();
      assert.equal((await harness.call("uncompress", compressed)).value, hexlify(uncompress(compressed)));
    }
  }
});

test("an uncompressed signature must be the one point, at its one length", async () => {
  for (const { key, signature } of [short, long]) {
    const valid = Buffer.from(uncompress(signature));
    const { x, y } = outsideSubgroup(blsGroupOf(signature).fromBytes(signature)).toAffine();
    const outside = join([x, y].flatMap((it) => (it.c0 ? [it.c0, it.c1] : [it])).map((it) => number(64, it)));
    for (const [bytes, error] of [
      [Buffer.alloc(valid.length), "VerificationFailed"],
      [outside, "PrecompileFailed"],
      [Buffer.from(valid).fill(1, 0, 1), "PrecompileFailed"],
      [signature, "InvalidPoint"],
      [join(valid, Buffer.alloc(384)), "InvalidPoint"],
    ]) {
      assert.equal(await errorOf("verifyUncompressed", key, message, bytes), error, hexlify(bytes));
    }
  }
});

test("the identity is no key, and neither is one of another length", async () => {
  for (const { key, encoding, signature } of [short, long]) {
    const [zeroKey, zeroSignature] = [Buffer.alloc(key.length), Buffer.alloc(384 - key.length)];
    assert.equal(await errorOf("verifyUncompressed", zeroKey, message, zeroSignature), "InvalidKey");
    for (const other of [zeroKey, Buffer.of(), encoding.subarray(7), join(key, Buffer.alloc(384))]) {
      assert.equal(await errorOf("verify", other, message, signature), "InvalidKey");
      assert.equal(await errorOf("verifyUncompressed", other, message, uncompress(signature)), "InvalidKey");
    }
  }
  assert.equal(await errorOf("verifyCoin", long.key, label, toss, tossed.proof), "InvalidKey");
});

test("on a chain without the precompiles nothing verifies", async () => {
  const early = await Contract.deploy(await startChain("cancun"), compiled.Harness);
  for (const call of Object.values(CALLS).filter(([name]) => name !== "pick")) {
    assert.equal((await early.call(...call)).error, "PrecompileMissing");
  }
});

test("a signature in G1 or a coin's proof takes at most 140,000 gas", async (t) => {
  const prague = await gasOfEachCall(harness);
  const osaka = await gasOfEachCall(await Contract.deploy(await startChain("osaka"), compiled.Harness));
  for (const name in CALLS) t.diagnostic(`${name}: ${prague[name]} gas at Prague, ${osaka[name]} at Osaka`);
  for (const name of ["verify in G1", "verifyCoin"]) assert.ok(prague[name] <= MOST_GAS, name);
  for (const name of ["verifyUncompressed in G1", "verifyCoinUncompressed"]) {
    assert.ok(Math.max(prague[name], osaka[name]) <= MOST_GAS, name);
  }
});

test("it also works without the optimiser, and through the IR", async () => {
  for (const settings of [{}, { ...OPTIMISED, viaIR: true }]) {
    const contract = await Contract.deploy(harness.chain, compile(settings).Harness);
    assert.equal((await contract.call(...CALLS.coin)).value, hexlify(tossed.coin));
    assert.equal((await contract.call(...CALLS["verify in G2"])).error, undefined);
  }
});

test("the committee's secp256k1 key pays for transactions that deliver to the example", async () => {
  const chain = await startChain("prague");
  const bridge = await Contract.deploy(chain, compiled.Bridge, short.key, tossed.key);
  const wallet = createAddressFromString(printed("wallet", "ethereum"));
  await chain.stateManager.putAccount(wallet, createAccount({ balance: 10n ** 18n }));

  async function send(data, flip = 0) {
    const { nonce } = await chain.stateManager.getAccount(wallet);
    const fields = { to: bridge.address, data, nonce, gasLimit: GAS_LIMIT, maxFeePerGas: 10n ** 9n };
    const unsigned = createFeeMarket1559Tx(fields, { common: chain.common });
    const signature = network.sign("wallet", unsigned.getHashedMessageToSign());
    const tx = unsigned.addSignature(
      BigInt(signature[64] ^ flip),
      signature.subarray(0, 32),
      signature.subarray(32, 64),
    );
    return (await runTx(chain, { tx })).receipt.status;
  }

  const statement = [chain.common.chainId(), bridge.address.toString(), 7, message];
  const encoded = AbiCoder.defaultAbiCoder().encode(["uint256", "address", "uint64", "bytes32"], statement);
  const signature = network.sign("split-signature", getBytes(encoded));
  assert.equal(await send(bridge.encode("recordRoot", 7, message, signature)), 1);
  assert.equal(await send(bridge.encode("recordRoot", 8, message, signature)), 0);
  assert.equal(await send(bridge.encode("recordCoin", toss, tossed.proof)), 1);
  assert.equal((await bridge.call("roots", 7)).value, hexlify(message));
  assert.equal((await bridge.call("roots", 8)).value, hexlify(Buffer.alloc(32)));
  assert.equal((await bridge.call("coins", toss)).value, hexlify(tossed.coin));
  assert.equal((await chain.stateManager.getAccount(wallet)).nonce, 3n);

  // With the other recovery id, the sender is a stranger who has no ether.
  await assert.rejects(send(bridge.encode("recordCoin", toss, tossed.proof), 1), /enough funds/);
});
