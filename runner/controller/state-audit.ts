import { BROKEN_DIGEST } from '../../loadgen/reading/pictures.ts';
import type { Tally } from '../../loadgen/tally/tally.ts';
import type { FinalPicture } from '../../loadgen/worker/messages.ts';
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

/** Counts the viewers whose last picture is wrong, and gives those pictures. */
async function auditStates(
  pictures: readonly FinalPicture[],
  truthOf: TruthSource,
  tally: Tally,
  atMs: number,
): Promise<FinalPicture[]> {
  const truths = new Map<number, Truth>();
  for (const { topic } of pictures) {
    if (!truths.has(topic)) truths.set(topic, await truthOf(topic));
  }
  const expectedOf = ({ topic, stayed, sequence }: FinalPicture): string | undefined =>
    stayed ? truths.get(topic)!.digest : truths.get(topic)!.digestAt(sequence);
  const rightTopics = new Set(
    pictures.filter((picture) => picture.digest === expectedOf(picture)).map(({ topic }) => topic),
  );
  const wrong: FinalPicture[] = [];
  for (const picture of pictures) {
    const { cohort, topic, digest, viewers } = picture;
    const expected = expectedOf(picture);
    // If the scenario's state code threw for all of a topic's viewers, that code is more likely wrong than the target.
    if (expected === undefined || (digest === BROKEN_DIGEST && !rightTopics.has(topic))) continue;
    const cell = tally.at(atMs, cohort);
    cell.count('checkedState', viewers);
    if (digest === expected) continue;
    cell.count('wrongState', viewers);
    wrong.push(picture);
  }
  return wrong;
}

/** Compares the viewers' last pictures with the truth. `onWrong` gets those that differ. */
export function stateAuditPart(
  { run, tally }: RunCore,
  truthOf: TruthSource | undefined,
  onWrong: (wrong: FinalPicture[]) => void,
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
