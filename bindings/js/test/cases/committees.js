import { endorse, join, operator, schemes, toFile } from "../support/forge.js";
import { blsPointsNear, edwardsPoints, ristrettoPoints } from "../support/points.js";
import { golden, hex } from "../support/rust.js";
import { hostile, newer, recordOf } from "./keys.js";

const released = JSON.parse(golden("epoch-2/committee.json"));
const goldenKey = (name) => structuredClone(released.keys.find((key) => key.name === name));

/** A committee of version 2 that uses every field: members 1, 2 and 7, and 300 who was left out. */
export function sample() {
  const terms = {
    absent: 1,
    left_out_operators: [operator(300)],
    exposed: ["common-coin"],
    ppids: [2, 300].map((member) => ({ member, ppid: "ab".repeat(16) })),
    tcb_statuses: ["UpToDate", "OutOfDate"],
    advisories: ["INTEL-SA-00615"],
    chain: "chain-7",
    weights: [],
  };
  const keys = ["common-coin", "split-coin", "split-signature"].map(goldenKey);
  const { signatures, ...rest } = structuredClone(released);
  return endorse({ ...rest, version: 2, keys, terms, signatures });
}

/** The sample after `change`, validly signed. */
export function changed(...changes) {
  const fields = sample();
  for (const change of changes) change(fields);
  return endorse(fields);
}

/** Changes that put each of `values` at a path such as `keys.0.name`. */
export function each(path, ...values) {
  const steps = path.split(".");
  return values.map((value) => (fields) => {
    const parent = steps.slice(0, -1).reduce((inner, step) => inner?.[step], fields);
    if (parent) parent[steps.at(-1)] = structuredClone(value);
  });
}

export const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const signedBy = (...ids) => ids.map((member) => ({ member }));
const all =
  (...changes) =>
  (fields) =>
    changes.flat().forEach((change) => change(fields));
const version1 = all(each("version", 1), each("terms", undefined));
const LONG = ["x".repeat(64), "x".repeat(65), "é".repeat(32), "é".repeat(33)];

/** A committee of `count` with no keys, of whom the last `leftOut` are left out, and the first `signers` sign. */
export function resized(count, { faults, absent, leftOut = 0, signers = count - leftOut }) {
  const ids = many(count, (index) => index + 1);
  const members = ids.map((id) => ({ id, operator: operator(id), validity: operator(id + 100) }));
  return (fields) => {
    Object.assign(fields, { faults, keys: [], signatures: signedBy(...ids.slice(0, signers)) });
    Object.assign(fields, {
      members: members.slice(0, count - leftOut),
      left_out: ids.slice(count - leftOut),
    });
    const operators = fields.left_out.map(operator);
    Object.assign(fields.terms ?? {}, { absent, exposed: [], ppids: [], left_out_operators: operators });
  };
}

const sizes = [
  ...[0, 1, 4, 5].flatMap((count) => [0, 2].map((faults) => resized(count, { faults, absent: 0 }))),
  ...[1, 2].flatMap((faults) => [1, 2].map((absent) => resized(6, { faults, absent }))),
  ...[0, 1].map((absent) => resized(4, { faults: 1, absent, signers: 3 })),
  ...[1, 2].map((absent) => resized(7, { faults: 2, absent, leftOut: 2 })),
  ...[2, 3].map((signers) => all(resized(5, { faults: 2, absent: 0, signers }), version1)),
  all(resized(7, { faults: 2, absent: 2, leftOut: 2 }), each("left_out", [7, 6])),
];

/** Members 1, 2 and so on with these weights, of whom `leftOut` have no seat. All others sign, or `signers`. */
export function weighted(weights, { faults, absent = 0, leftOut = [], signers }) {
  const plain = resized(weights.length, { faults, absent });
  return all(plain, each("terms.weights", weights), (fields) => {
    fields.members = fields.members.filter(({ id }) => !leftOut.includes(id));
    fields.signatures = signedBy(...(signers ?? fields.members.map(({ id }) => id)));
    fields.left_out = leftOut;
    Object.assign(fields.terms ?? {}, { left_out_operators: leftOut.map(operator) });
  });
}

/** A split coin with this quorum and this many verification keys. */
function coinWith(quorum, units) {
  const key = goldenKey("split-coin");
  return each("keys", [{ ...key, quorum, verification: many(units, () => key.verification[0]) }]);
}

// These weigh 10, so with `t = 3` up to 3 may be absent.
const UNEVEN = [1, 3, 2, 3, 1];
const weightings = [
  ...[2, 3, 4, 5].map((faults) => weighted(UNEVEN, { faults })),
  ...[
    [1, 1, 1, 1],
    [2, 2, 2, 0],
    [2, 2, 2, 65535],
  ].map((weights) => weighted(weights, { faults: 2 })),
  weighted([1, 1, 1, 1], { faults: 1 }),
  ...[0, 1].map((more) => weighted([341, 341, 341, 1 + more], { faults: 341 })),
  ...each("terms.weights", [3, 3, 3, 3], [3, 3, 3, 3, 3, 3], undefined, null).map((change) =>
    all(weighted(UNEVEN, { faults: 3 }), change),
  ),
  ...[
    [2, 3, 4],
    [1, 2, 3, 5],
    [1, 3, 4, 5],
    [2, 4],
    [1, 2, 3],
  ].flatMap((signers) => [2, 3].map((absent) => weighted(UNEVEN, { faults: 3, absent, signers }))),
  ...[[1], [2], [3], [1, 5], [1, 2]].flatMap((leftOut) =>
    [2, 3].map((absent) => weighted(UNEVEN, { faults: 3, absent, leftOut })),
  ),
  weighted(UNEVEN, { faults: 3, absent: 3, leftOut: [2], signers: [1, 2, 3, 4] }),
  ...[2, 3].map((absent) => weighted(UNEVEN, { faults: 4, absent })),
  ...[3, 4, 7, 8].map((quorum) => all(weighted(UNEVEN, { faults: 3 }), coinWith(quorum, 10))),
  ...[4, 7, 10].map((units) =>
    all(weighted(UNEVEN, { faults: 3, absent: 3, leftOut: [2] }), coinWith(4, units)),
  ),
];

const CHANGES = [
  ...sizes,
  ...weightings,
  version1,
  ...each("format", "Quorate-committee", ""),
  ...each("version", 0, 1, 3, 258),
  ...each("name", "", "\0\n\u202e🔑", ...LONG),
  ...each("epoch", 0, 1, 2n ** 53n + 1n, 2n ** 64n - 1n, 2n ** 64n + 2n),
  ...each("previous", null, undefined, "", "AB".repeat(32), "ab".repeat(33)),
  all(each("epoch", 1), each("previous", undefined)),
  ...each("roster", "ab".repeat(31), `0x${"ab".repeat(32)}`),
  ...each("enclave", "simulation", "DCAP", "sgx", "software "),
  ...each("faults", 0, 2, 65535, 65537),
  ...each("left_out", [], [0], [2], [3], [300, 300]),
  all(each("left_out", [2]), each("terms.ppids", [])),
  all(each("left_out", [0]), each("terms.ppids", [])),
  (fields) => fields.members.reverse(),
  ...each("members.0.id", 0, 2, 65537),
  ...each("members.0.operator", operator(2), operator(9)),
  ...each("members.0.validity", operator(1), operator(2), released.members[1].validity, operator(300)),
  ...each("members.1.validity", ...edwardsPoints.map(hex)),
  // Under ZIP 215 any signature would hold for a key of small order. One that does not sign is never decoded.
  all(resized(4, { faults: 1, absent: 1, signers: 3 }), each("members.3.operator", hex(edwardsPoints[0]))),
  ...each("signatures", [], signedBy(1, 2), signedBy(7, 2, 1), signedBy(1, 2, 2), signedBy(1, 2, 7, 7)),
  ...each("signatures", signedBy(1, 2, 300), signedBy(1, 2, 7, 300), signedBy(0, 1, 2, 7)),
  (fields) => fields.keys.reverse(),
  ...each("keys.2.name", "", "split-coin", "z.-_Z9", "z z", "z\n", "zé", ...LONG),
  ...each("keys.0.scheme", "COMMON-COIN", "common-signature-secp256K1", "common-signature-secp256\u212a1"),
  ...each("keys.0.scheme", "constructor", "__proto__", ...schemes.map(({ name }) => name)),
  ...each("keys.2.quorum", 0, 1, 3, 4),
  ...[0, 1, 2].flatMap((key) => [
    ...each(`keys.${key}.approvals`, "mac", "Signed", "none"),
    ...each(`keys.${key}.forensics`, "direct", "combinatorial", "proved", "none"),
    ...each(`keys.${key}.digests`, true, 0),
    ...each(`keys.${key}.verification`, [], ["ab".repeat(32)], ["ab".repeat(96)]),
  ]),
  ...each("keys.0.verification", [..."ab".repeat(32)], ["ab".repeat(32), ...many(1023, () => "")]),
  ...each("keys.0.verification", ["ab".repeat(32), ...many(1024, () => "")], ["ab".repeat(32), "a"]),
  ...each("keys.0.public_key", "ab".repeat(4096), "ab".repeat(4097), "a", " "),
  ...[64, 65].map((count) => (fields) => {
    fields.keys = many(count, (index) => ({ ...goldenKey("common-coin"), name: `k${100 + index}` }));
    Object.assign(fields.terms ?? {}, { exposed: ["k100", "k101"] });
  }),
  ...each("terms", null, undefined),
  all(each("version", 1), each("terms", null)),
  ...each("terms.absent", 0, 2),
  ...each("terms.left_out_operators", [], ["00".repeat(32)], [operator(3), operator(4)]),
  ...each("terms.exposed", [], ["split-coin"], ["other"], ["common-coin", "common-coin"]),
  ...each("terms.ppids.0.member", 0, 1, 3, 300),
  ...each("terms.ppids.0.ppid", "ab".repeat(15)),
  ...each(
    "terms.tcb_statuses",
    ["Revoked"],
    ["uptodate"],
    ...[6, 7].map((count) => many(count, () => "OutOfDate")),
  ),
  ...each("terms.tcb_statuses", [
    "SWHardeningNeeded",
    "ConfigurationNeeded",
    "ConfigurationAndSWHardeningNeeded",
  ]),
  ...each("terms.tcb_statuses", ["OutOfDateConfigurationNeeded"]),
  ...each("terms.advisories", [""], ["intel"], ["A\n"], ["A".repeat(64)], ["A".repeat(65)]),
  ...each("terms.advisories", ...[256, 257].map((count) => many(count, () => "A"))),
  ...each("terms.chain", null, undefined, "", ...LONG),
];

/** Committees whose operators have signed them, whatever rule they break. */
export function signedCommittees(random) {
  const pairs = random.some(40, () => changed(random.oneOf(CHANGES), random.oneOf(CHANGES)));
  const anySignature = hex(join(edwardsPoints[0], Buffer.alloc(32)));
  const weak = edwardsPoints.slice(0, 4).map((point) => {
    const fields = changed(...each("members.0.operator", hex(point)));
    fields.signatures[0].signature = anySignature;
    return fields;
  });
  return [...CHANGES.map((change) => changed(change)), ...pairs, ...weak].map((fields) => [
    "committee",
    toFile(fields),
  ]);
}

/** One committee in many spellings, right and wrong. */
export function spelledCommittees(random) {
  const fields = changed(...each("name", "é🔑\ufffd/"));
  const text = toFile(fields).toString();
  const swap = (from, ...tos) => tos.map((to) => text.replace(from, to));
  const utf16 = (value) => Buffer.from(value, "utf16le");
  const inName = (encode, bytes) => text.split("\ufffd").map(encode).toSpliced(1, 0, Buffer.from(bytes));
  const asLists = (change) => toFile({ ...fields, ...change });
  const spellings = [
    ...["epoch-1", "epoch-2", "image"].map((folder) => golden(`${folder}/committee.json`)),
    JSON.stringify(fields, null, "\t").replaceAll("\n", "\r\n"),
    toFile(Object.fromEntries(Object.entries(fields).reverse())),
    ...["", "{}", "[]", "null", `[${text}]`, text + text, toFile(Object.values(fields))],
    ...["\n", "\0", "\f", "\u00a0", "\ufeff", "\ufeff\ufeff", "//\n"].flatMap((extra) => [
      extra + text,
      text + extra,
    ]),
    ...[text, `\ufeff${text}`, `\ufeff\ufeff${text}`].flatMap((value) => [
      utf16(value),
      utf16(value).swap16(),
    ]),
    join(utf16(`\ufeff${text}`), Buffer.of(0x20)),
    ...[[0xff], [0xf0, 0x9f, 0x94], [0xed, 0xa0, 0x80], [0xc0, 0x80]].map((bad) =>
      join(inName(Buffer.from, bad)),
    ),
    ...[
      [0, 0xd8],
      [0, 0xdc],
    ].map((lone) => join(utf16("\ufeff"), inName(utf16, lone))),
    ...swap("\ufffd", "\\ufffd", "\\uFFFD", "\\ud800", "\\udc00", "\\ud800\\u0041", "\\x41", "\\"),
    ...swap("🔑", "\\ud83d\\udd11", "\\udd11\\ud83d"),
    ...swap("\ufffd/", "\ufffd\\/"),
    ...["\t", "\n", "\x7f"].map((raw) =>
      toFile(changed(...each("name", raw)))
        .toString()
        .replace(/\\[tn]/, raw),
    ),
    ...swap(
      '"epoch":2',
      '"\\u0065poch" : 2 ',
      '"Epoch":2',
      '"epoch":2,"epoch":2',
      '"epoch":1,"epoch":2',
      "'epoch':2",
    ),
    ...[
      "2.0",
      "2e0",
      "2E0",
      "02",
      "+2",
      "-2",
      '"2"',
      "2.",
      "0x2",
      "null",
      "[2]",
      "2 2",
      "9".repeat(400),
    ].flatMap((value) => swap('"epoch":2', `"epoch":${value}`)),
    toFile(changed(resized(1, { faults: 0, absent: 0 })))
      .toString()
      .replace('"faults":0', '"faults":-0'),
    ...swap('"version":2', '"version":2,"more":1', '"version":2,"__proto__":{}', '"version":2,,'),
    ...swap('"id":1', '"id":1,"more":1', '"id":1,"id":1'),
    ...swap("[300]", "[300,]", "[,300]", "[ 300 ]", "300", "[[300]]", "[".repeat(100_000)),
    ...swap(/}$/, ",}", ""),
    ...swap('"digests":false', '"digests":falsey', '"digests":False', '"digests":null'),
    ...swap('"digests":false,', ""),
    ...swap(fields.fingerprint, fields.fingerprint.toUpperCase(), `0x${fields.fingerprint}`, "00".repeat(32)),
    asLists({ members: fields.members.map(Object.values), keys: fields.keys.map(Object.values) }),
    asLists({ terms: Object.values(fields.terms), signatures: fields.signatures.map(Object.values) }),
    asLists({ terms: Object.values(fields.terms).slice(0, -1) }),
    asLists({ members: fields.members.map((member) => [...Object.values(member), 1]) }),
    ...random.some(150, () => random.damage(text)),
  ];
  return spellings.map((spelling) => ["committee", Buffer.from(spelling)]);
}

/** Keys taken from a committee, which decodes each member's verification key too. */
export function committeeKeys() {
  const ask = (purpose, name, ...changes) => ["key-of", purpose, toFile(changed(...changes)), name];
  const withPoints = (purpose, name, points) => {
    const only = all(each("keys", [goldenKey(name)]), each("terms.exposed", []));
    return each("keys.0.verification.2", ...points.map(hex)).map((change) =>
      ask(purpose, name, only, change),
    );
  };
  const blsKey = Buffer.from(goldenKey("split-signature").public_key, "hex");
  const everyKey = each("keys", released.keys)[0];
  const purposeOf = (key) => schemes.find(({ name }) => name === key.scheme).purpose;
  return [
    ...released.keys.map((key) => ask(purposeOf(key), key.name, everyKey)),
    ...["encryption", "signature", "coin"].map((purpose) => ask(purpose, "split-coin")),
    ask("coin", "Split-coin"),
    ask("coin", "common-coin", ...each("keys.0.public_key", "00")),
    ask("coin", "split-coin", ...each("keys.1.public_key", "00".repeat(32))),
    ...withPoints("coin", "split-coin", ristrettoPoints.slice(0, 8)),
    ...withPoints("encryption", "split-encryption", ristrettoPoints.slice(0, 8)),
    ...withPoints(
      "signature",
      "split-signature",
      blsPointsNear(blsKey).filter(({ length }) => length === 96),
    ),
    ...newer.flatMap((key) => {
      const record = recordOf(key.name);
      const length = record.verification[0].length / 2;
      const points = [Buffer.alloc(length), Buffer.alloc(length, 0xff), ...hostile(key)];
      const withPoint = points
        .filter((point) => point.length === length)
        .map((point) => ({ ...record, verification: record.verification.with(2, hex(point)) }));
      const withKey = hostile(key)
        .filter((raw) => raw.length === key.raw.length)
        .map((raw) => JSON.parse(JSON.stringify(record).replaceAll(record.public_key, hex(raw))));
      return [record, ...withPoint, ...withKey].map((only) =>
        ask(key.purpose, key.name, all(each("keys", [only]), each("terms.exposed", []))),
      );
    }),
  ];
}
