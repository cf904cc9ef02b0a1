import { cohortOf, type Plan } from '../plan/plan.ts';
import type { Roster } from '../plan/roster.ts';
import type { FinalPicture, ViewerExample } from './messages.ts';
import { JOIN, type ViewerTable } from './viewer-table.ts';
import type { Witness } from './witness.ts';

const MAX_EXAMPLES = 10;
const MAX_RANGES = 10;

/** Closes each viewer's account at the end of the run, and gathers the pictures that they ended with. */
export function settle(
  { plan, roster, table, witness }: { plan: Plan; roster: Roster; table: ViewerTable; witness: Witness },
  nowMs: number,
  interrupted: boolean,
): { pictures: FinalPicture[]; examples: ViewerExample[] } {
  const { ledger, intake } = witness;
  const pictures = new Map<string, FinalPicture>();
  const examples: ViewerExample[] = [];
  intake.learn({ records: [], publishedThroughMs: Infinity, dueThroughMs: Infinity });

  for (let viewer = 0; viewer < roster.size; viewer++) {
    const endAtMs = Math.min(nowMs, table.goneAtMs[viewer]!);
    witness.heard(viewer, endAtMs, 0);
    if (interrupted) ledger.owedUntilMs[viewer] = Math.min(ledger.owedUntilMs[viewer]!, nowMs - plan.drainMs);
    const missed = plan.sequenced ? ledger.settle(viewer, intake.logOf(viewer), endAtMs) : [];
    const cohort = cohortOf(plan, roster.group[viewer]!, roster.endpoint[viewer]!);
    const topic = roster.topic[viewer]!;
    const example = { number: roster.number[viewer]!, cohort, topic, missed: missed.slice(0, MAX_RANGES) };
    if (missed.length > 0 && examples.length < MAX_EXAMPLES) examples.push(example);
    if (table.join[viewer] !== JOIN.joined) continue;

    const { digest } = table.pictures[viewer]!;
    const sequence = table.sequence[viewer]!;
    const stayed = ledger.owedUntilMs[viewer] === Infinity;
    const key = `${cohort} ${topic} ${sequence} ${stayed} ${digest}`;
    const picture = pictures.get(key) ?? { example, sequence, digest, stayed, viewers: 0 };
    picture.viewers++;
    pictures.set(key, picture);
  }
  return { pictures: [...pictures.values()], examples };
}
