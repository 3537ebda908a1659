// Seeded damage. `SEED` chooses other inputs, and `EFFORT` multiplies their number.

import { createHash } from "node:crypto";

export const SEED = process.env.SEED ?? "0";
const EFFORT = Number(process.env.EFFORT ?? 1);

export class Random {
  #counter = 0;

  constructor(name) {
    this.name = name;
  }

  bytes(outputLength) {
    return createHash("shake256", { outputLength })
      .update(`${SEED} ${this.name} ${this.#counter++}`)
      .digest();
  }

  below = (bound) => this.bytes(4).readUInt32BE() % bound;
  oneOf = (choices) => choices[this.below(choices.length)];
  some = (count, make) => Array.from({ length: Math.ceil(count * EFFORT) }, make);

  /** Changes a bit or a byte, or adds or drops some. The ends, where headers and tags are, get half of it. */
  damage(original) {
    const bytes = Buffer.from(original);
    const near = this.below(Math.min(bytes.length, 16) || 1);
    const anywhere = this.below(bytes.length || 1);
    const at = this.oneOf([near, Math.max(bytes.length - 1 - near, 0), anywhere, anywhere]);
    const splice = (count, added) =>
      Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + count)]);
    const flip = () => splice(1, Buffer.of(bytes[at] ^ (1 << this.below(8))));
    return this.oneOf([
      flip,
      flip,
      flip,
      flip,
      () => splice(1, Buffer.of(this.oneOf([0, 0x7f, 0x80, 0xff]))),
      () => splice(1, Buffer.of()),
      () => splice(0, this.bytes(1)),
      () => bytes.subarray(0, at),
      () => Buffer.concat([bytes, Buffer.of(0)]),
    ])();
  }
}
