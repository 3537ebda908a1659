import { ed25519 } from "@noble/curves/ed25519.js";

import { isInteractive, number, schemes, toFile } from "../support/forge.js";
import { hex } from "../support/rust.js";
import { changed, each, many, resized, weighted } from "./committees.js";
import { network, recordOf } from "./keys.js";

const records = schemes.filter(({ name }) => isInteractive(name)).map(({ name }) => recordOf(name));

/** Makes this the only key, with a verification key for each of `units`. */
function holding(record, units = 3) {
  return (fields) => {
    fields.keys = [{ ...record, verification: many(units, () => record.verification[0]) }];
    fields.terms.exposed = [];
  };
}

/** One change each to the settings and the encodings of a key. */
function variations({ name, public_key: key, extended_key: extended = "", verification }) {
  const chainCode = "ab".repeat(32);
  const x = key.slice(-64);
  return [
    ...each("keys.0.protocol", undefined, null, "cggmp", "dkls", "DJNPO", "frost", ""),
    ...each("keys.0.quorum", 2, 3),
    ...each("keys.0.approvals", "mac"),
    ...each("keys.0.forensics", "combinatorial", "proved", "none"),
    ...each("keys.0.digests", true),
    ...each("keys.0.extended_key", undefined, null, "", "a", chainCode, extended.toUpperCase()),
    ...each("keys.0.extended_key", `${extended}00`, extended.slice(2), `${chainCode}02${chainCode}`),
    ...["", "00", "02", "03", "04"].flatMap((tag) => [
      ...each("keys.0.extended_key", chainCode + tag + x),
      ...each("keys.0.public_key", tag + x),
      (fields) => Object.assign(fields.keys[0], { public_key: tag + x, extended_key: chainCode + tag + x }),
    ]),
    (fields) => Object.assign(fields.keys[0], { public_key: `${key}00`, extended_key: `${extended}00` }),
    ...each(
      "keys.0.verification",
      verification.slice(1),
      many(3, () => x),
      [x],
    ),
    ...each("terms.exposed", [name]),
    (fields) => Object.assign(fields, { version: 1, terms: undefined }),
  ];
}

/** An ECDSA signature takes at most 255 signers, however many members there are. */
function crowds() {
  const plain = resized(257, { faults: 1, absent: 1, leftOut: 1 });
  const distinct = ({ members }) => {
    for (const member of members) member.validity = hex(ed25519.getPublicKey(number(32, member.id)));
  };
  return [
    { ...recordOf("standard-signature-p256"), protocol: "djnpo", quorum: 128 },
    { ...recordOf("standard-signature-p256"), protocol: "djnpo", quorum: 129 },
    { ...recordOf("standard-signature-p256"), protocol: "dkls", quorum: 256 },
    { ...recordOf("split-signature-ed25519"), quorum: 256 },
  ].map((record) => changed(plain, distinct, holding(record, 256)));
}

/** Validly signed committees with an interactive key, and other keys with the fields of one. */
export function interactiveCommittees() {
  const committees = records.flatMap((record) => [
    ...variations(record).map((change) => changed(holding(record), change)),
    ...[1, 2, 3].flatMap((count) =>
      [1, 2].map((quorum) =>
        changed(resized(count, { faults: 0, absent: 0 }), holding({ ...record, quorum }, count)),
      ),
    ),
    changed(weighted([1, 3, 2, 3, 1], { faults: 3 }), holding({ ...record, quorum: 4 }, 10)),
  ]);
  const misplaced = [
    ...each("keys.0.protocol", null, "djnpo"),
    ...each("keys.0.extended_key", "", null, recordOf("split-signature-bip340").extended_key),
  ].map((change) => changed(change));

  // A key as a list of its values must have them all, even those that an object may leave out.
  const asLists = records.flatMap((record) => {
    const fields = changed(holding(record));
    const { protocol = null, public_key, extended_key = "", verification, ...first } = fields.keys[0];
    const values = [...Object.values(first), protocol, public_key, extended_key, verification];
    return [values, values.filter((value) => value !== null && value !== "")].map((key) => ({
      ...fields,
      keys: [key],
    }));
  });
  const files = [...committees, ...misplaced, ...asLists, ...crowds()].map(toFile);
  return [network.file, ...files].map((file) => ["committee", file]);
}
