import { BROKEN_DIGEST } from '../../loadgen/reading/pictures.ts';
import type { Tally } from '../../loadgen/tally/tally.ts';
import type { FinalPicture, ViewerExample } from '../../loadgen/worker/messages.ts';

/** What a topic's viewers should show, from a source that they had no part in. */
export interface Truth {
  /** Of the state at the end of the run. */
  readonly digest: string;
  /** Of the state through an earlier sequence, where that can be known. */
  digestAt(sequence: number): string | undefined;
}

export type TruthSource = (topic: number) => Promise<Truth>;

/** Counts the viewers whose last picture is wrong, and gives an example of each way to be so. */
export async function auditStates(
  pictures: readonly FinalPicture[],
  truthOf: TruthSource,
  tally: Tally,
  atMs: number,
): Promise<ViewerExample[]> {
  const truths = new Map<number, Truth>();
  for (const { example } of pictures) {
    if (!truths.has(example.topic)) truths.set(example.topic, await truthOf(example.topic));
  }
  const expectedOf = ({ example, stayed, sequence }: FinalPicture): string | undefined =>
    stayed ? truths.get(example.topic)!.digest : truths.get(example.topic)!.digestAt(sequence);
  const rightTopics = new Set(
    pictures.filter((picture) => picture.digest === expectedOf(picture)).map(({ example }) => example.topic),
  );
  const wrong: ViewerExample[] = [];
  for (const picture of pictures) {
    const { example, digest, viewers } = picture;
    const expected = expectedOf(picture);
    // A state check that fails for all of a topic's viewers is more likely wrong itself than all that they were sent.
    if (expected === undefined || (digest === BROKEN_DIGEST && !rightTopics.has(example.topic))) continue;
    const cell = tally.at(atMs, example.cohort);
    cell.count('checkedState', viewers);
    if (digest === expected) continue;
    cell.count('wrongState', viewers);
    wrong.push(example);
  }
  return wrong;
}
