import { BROKEN_DIGEST } from '../../loadgen/reading/pictures.ts';
import type { Tally } from '../../loadgen/tally/tally.ts';
import type { FinalPicture, ViewerExample } from '../../loadgen/worker/messages.ts';
import type { RunPart } from './part.ts';
import type { RunCore } from './run-core.ts';

/** What a topic's viewers should show, from a source that they had no part in. */
export interface Truth {
  /** The digest of the state at the end of the run. */
  readonly digest: string;
  /** The digest of the state through an earlier sequence, where that can be known. */
  digestAt(sequence: number): string | undefined;
}

export type TruthSource = (topic: number) => Promise<Truth>;

/** Counts the viewers whose last picture is wrong, and gives an example of each way to be so. */
async function auditStates(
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
    // If the scenario's state code threw for all of a topic's viewers, that code is more likely wrong than the target.
    if (expected === undefined || (digest === BROKEN_DIGEST && !rightTopics.has(example.topic))) continue;
    const cell = tally.at(atMs, example.cohort);
    cell.count('checkedState', viewers);
    if (digest === expected) continue;
    cell.count('wrongState', viewers);
    wrong.push(example);
  }
  return wrong;
}

/** Compares the viewers' last pictures with the truth. `onWrong` gets an example of each way in which they differ. */
export function stateAuditPart(
  { run, tally }: RunCore,
  truthOf: TruthSource | undefined,
  onWrong: (examples: ViewerExample[]) => void,
): RunPart {
  if (truthOf === undefined) return {};
  const pictures: FinalPicture[] = [];
  let error: string | undefined;
  return {
    hear(_worker, message) {
      if (message.type !== 'settled') return;
      for (const picture of message.pictures) pictures.push(picture);
      error ??= message.stateFailure;
    },
    async audit() {
      if (error !== undefined) run.doubt({ kind: 'stateCheckThrew', error });
      await auditStates(pictures, truthOf, tally, run.nowMs).then(onWrong, run.doubtOnError('stateAuditFailed'));
    },
  };
}
