import { WRONGS } from '../contract/evidence.ts';
import type { Example } from '../contract/evidence-schema.ts';
import type { Result } from '../contract/result.ts';
import { type Column, csv } from './csv.ts';
import { hasMoreMissed, rangeWords } from './stories.ts';

function wrongMoment({ wrongs }: Example, edge: 'from' | 'until', pick: typeof Math.min): number | undefined {
  const moments = WRONGS.flatMap((wrong) => wrongs[wrong]?.[edge] ?? []);
  return moments.length > 0 ? pick(...moments) : undefined;
}

/** An older result has no `dueAt`, and does not say what else happened. */
const ifKnown = ({ dueAt }: Example, count: number): number | undefined => (dueAt === undefined ? undefined : count);

const COLUMNS: readonly Column<Example>[] = [
  ['viewer', ({ viewer }) => viewer],
  ['group', ({ group }) => group],
  ['topic', ({ topic }) => topic],
  ['dueAtMs', ({ dueAt }) => dueAt],
  ['joinedAtMs', ({ joined }) => joined?.at],
  ['firstGateway', ({ joined }) => joined?.gateway],
  ['lastGateway', ({ gateway }) => gateway],
  ['failedToJoin', ({ failedToJoin }) => Number(failedToJoin)],
  ...WRONGS.map((wrong): Column<Example> => [wrong, (one) => ifKnown(one, one.wrongs[wrong]?.count ?? 0)]),
  ['wrongState', ({ wrongState }) => Number(wrongState)],
  ['firstWrongAtMs', (one) => wrongMoment(one, 'from', Math.min)],
  ['lastWrongAtMs', (one) => wrongMoment(one, 'until', Math.max)],
  ['missedSequences', ({ missed, wrongs }) => rangeWords(missed) + (hasMoreMissed(missed, wrongs) ? ' and more' : '')],
  ['cuts', (one) => ifKnown(one, one.cutCount)],
  ['firstCutAtMs', ({ cuts }) => cuts[0]?.at],
  ['firstCutCause', ({ cuts }) => cuts[0]?.cause],
  ['backAtMs', ({ cuts }) => cuts[0]?.backAt],
  ['lastFailure', ({ refusal }) => refusal?.cause],
];

/** A row for each wronged subscription that the result lists. */
export const missesCsv = ({ examples }: Result): string =>
  csv(
    COLUMNS,
    examples.toSorted((a, b) => a.viewer - b.viewer),
  );
