// What members weigh. `n`, `t` and every quorum count weight, and without a list of weights each member has 1.

import type { CommitteeFile } from "./file.js";

/** The ids of the members who have a seat. */
export function seated(file: CommitteeFile): number[] {
  return file.members.map(({ id }) => id);
}

/** The weight of each member, with or without a seat. The file lists them by rising id. */
export function weights(file: CommitteeFile): Map<number, number> {
  const ids = [...seated(file), ...file.left_out].sort((first, second) => first - second);
  return new Map(ids.map((id, place) => [id, file.terms?.weights[place] ?? 1]));
}

/** What these members weigh together. Each counts once, and a stranger not at all. */
export function weightOf(file: CommitteeFile, ids: Iterable<number>): number {
  const all = weights(file);
  return [...new Set(ids)].reduce((sum, id) => sum + (all.get(id) ?? 0), 0);
}

/** `n`. It counts the members who were left out too. */
export function size(file: CommitteeFile): number {
  return weightOf(file, [...seated(file), ...file.left_out]);
}

/** How much weight may be missing from the endorsements. Version 1 let `t` be. */
export function absent(file: CommitteeFile): number {
  return file.terms?.absent ?? file.faults;
}
