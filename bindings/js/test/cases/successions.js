import { succession, toFile } from "../support/forge.js";
import { edwardsPoints } from "../support/points.js";
import { golden, hex } from "../support/rust.js";
import { changed, each, resized, weighted } from "./committees.js";

export const after = (old, ...changes) =>
  changed(...each("previous", old.fingerprint), ...each("epoch", BigInt(old.epoch) + 1n), ...changes);

export function successions(random) {
  const ask = (old, next, ...proofs) => ["follow", toFile(old), toFile(next), ...proofs];
  const signed = (old, next, ...groups) => ask(old, next, ...groups.map((ids) => succession(old, next, ids)));
  const [first, second] = [1, 2].map((epoch) => JSON.parse(golden(`epoch-${epoch}/committee.json`)));

  // Five members, of whom four make a proof.
  const five = resized(5, { faults: 1, absent: 1, signers: 4 });
  const old = changed(five);
  const [next, rival] = [after(old), after(old, ...each("name", "rival"))];
  const proof = succession(old, next, [1, 2, 4, 5]);
  const smallOrder = changed(five, ...each("members.4.operator", hex(edwardsPoints[0])));
  const anySignature = succession(smallOrder, after(smallOrder), [1, 2, 3, 5]);
  anySignature.fill(0, anySignature.length - 64).set(edwardsPoints[0], anySignature.length - 64);
  const late = changed(five, ...each("epoch", 2n ** 53n));
  const oneFalse = succession(old, next, [1, 2, 3, 4, 5]);
  oneFalse[oneFalse.length - 40] ^= 1;

  // These weigh 10, and 7 make a proof.
  const uneven = changed(weighted([1, 3, 2, 3, 1], { faults: 3 }));
  const short = changed(weighted([1, 3, 2, 3, 1], { faults: 3, absent: 3, leftOut: [2] }));
  const byWeight = [
    [2, 4, 5],
    [2, 4],
    [1, 2, 3, 5],
    [1, 3, 4, 5],
    [1, 3, 4],
    [2, 3, 4],
  ];

  const lists = [
    [],
    [1, 2, 3],
    [1, 2, 3, 4, 5],
    [1, 2, 3, 3],
    [1, 2, 4, 3],
    [0, 1, 2, 3, 4],
    [1, 2, 3, 4, 6],
  ];
  return [
    ...[
      [1, 2, 7],
      [1, 2],
      [1, 2, 300],
    ].map((ids) => signed(first, second, ids)),
    signed(second, first, [1, 2, 7]),
    signed(second, after(second), [1, 2, 7]),
    signed(second, after(second), [1, 2, 300]),
    signed(next, after(next), [1, 2]),
    ...lists.map((ids) => signed(old, next, ids)),
    ...[uneven, short].flatMap((from) => byWeight.map((ids) => signed(from, after(from), ids))),
    signed(uneven, after(uneven), [2, 4], [4]),
    signed(old, next),
    signed(old, next, [5], [1], [4], [2]),
    signed(old, next, [1, 2], [2, 3]),
    signed(old, next, [1, 2, 3, 4], [6]),
    signed(old, old, [1, 2, 3, 4]),
    signed(old, after(old, ...each("epoch", 4)), [1, 2, 3, 4]),
    signed(old, after(old, ...each("previous", second.fingerprint)), [1, 2, 3, 4]),
    signed(old, after(old, ...each("signatures", [{ member: 1 }])), [1, 2, 3, 4]),
    signed(late, after(late), [1, 2, 3, 4]),
    signed(late, after(late, ...each("epoch", late.epoch)), [1, 2, 3, 4]),
    ask(old, next, proof),
    ask(old, rival, proof),
    ask(old, next, proof, succession(old, rival, [])),
    ask(old, next, oneFalse),
    ask(smallOrder, after(smallOrder), anySignature),
    ...random.some(30, () => ask(old, next, random.damage(proof))),
  ];
}
