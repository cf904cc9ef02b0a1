/** Why things failed, in the server's own words where it gave any. */

import { OTHER_CAUSES } from '../contract/doubt.ts';
import { BEFORE_WORDS, READS_AS_ERROR, withoutWords } from '../contract/evidence.ts';
import type { Figure } from '../contract/figure-path.ts';
import type { FigureName } from '../contract/figures.ts';
import { formatCount } from '../contract/format.ts';
import type { Result } from '../contract/result.ts';
import { troubledRows } from './budget-rows.ts';

type Counts = Readonly<Record<string, number>>;
type Kind = keyof Result['causes'] | 'unreadable' | 'corruptedKeys';

/** What each kind counts, in the order that reports list them. */
const KINDS: Record<Kind, string> = {
  connectFailures: 'Failed connects',
  disconnects: 'Disconnects',
  snapshotFailures: 'Failed snapshots',
  publishFailures: 'Failed publishes',
  requestFailures: 'Failed requests',
  breaches: 'Samples of broken rules',
  corruptedKeys: 'Corrupted keys',
  corruptions: 'Corrupted values',
  unreadable: 'Unreadable messages',
  passedOver: 'Messages passed over',
};

/** Each worker explains a few of its own. */
const MOST_BREACHES = 3;

const OF_JOINS: readonly Kind[] = ['connectFailures', 'snapshotFailures'];
const OF_RETURNS: readonly Kind[] = ['disconnects', ...OF_JOINS];

/** The kinds that may explain a figure, beside the one that it declares. */
const EXPLAINED_BY: Partial<Record<FigureName, readonly Kind[]>> = {
  'viewers.failed': OF_JOINS,
  'viewers.joined': OF_JOINS,
  'viewers.peak': OF_JOINS,
  joinTime: OF_JOINS,
  gaveUp: OF_RETURNS,
  resyncTime: OF_RETURNS,
  'resyncs.reconnect': ['disconnects'],
  'deliveries.lost': ['disconnects'],
  'faults.*.lost': ['disconnects'],
  'deliveries.corrupted': ['corruptions'],
  'events.accepted': ['publishFailures'],
  'events.unknown': ['publishFailures'],
  'requests.*.failed': ['requestFailures'],
  'requests.*.successRate': ['requestFailures'],
  chatter: ['passedOver'],
};
/** A server may send something else in place of the events that these figures miss. */
const OF_MISSING_EVENTS: readonly FigureName[] = ['deliveries.lost', 'faults.*.lost', 'silences'];

const countsOf = (result: Result, kind: Kind): Counts =>
  kind === 'unreadable' || kind === 'corruptedKeys' ? result[kind] : result.causes[kind];
const ranked = (counts: Counts): [string, number][] => Object.entries(counts).sort(([, a], [, b]) => b - a);
const sum = (entries: readonly [string, number][]): number => entries.reduce((total, [, count]) => total + count, 0);

export interface CauseList {
  readonly title: string;
  /** The commonest first. */
  readonly causes: readonly (readonly [cause: string, count: number])[];
}

/** Each kind of cause that the run met. */
export function causeLists(result: Result): CauseList[] {
  return (Object.keys(KINDS) as Kind[])
    .map((kind) => ({ title: KINDS[kind], causes: ranked(countsOf(result, kind)) }))
    .filter(({ causes }) => causes.length > 0);
}

/** A cause that is listed bare is also listed with a few of the words that came with it, and those count with it. */
function commonest(counts: Counts): { text: string; count: number } | undefined {
  const causes = ranked(counts).filter(([cause]) => cause !== OTHER_CAUSES);
  const families = causes.map(([bare, own]) => {
    const quoted = causes.filter(([cause]) => cause.startsWith(bare + BEFORE_WORDS));
    const sample = quoted[0]?.[0].slice(bare.length + BEFORE_WORDS.length);
    return { text: sample === undefined ? bare : `${bare}, with words such as: ${sample}`, count: own + sum(quoted) };
  });
  return families.sort((a, b) => b.count - a.count)[0];
}

function sentenceOn(result: Result, kind: Kind, { subject }: Figure): string[] {
  const isOfRequest = ([cause]: [string, number]): boolean => cause.startsWith(`${subject}${BEFORE_WORDS}`);
  const all = Object.entries(countsOf(result, kind)).filter(
    (entry) => kind !== 'requestFailures' || isOfRequest(entry),
  );
  const found = commonest(Object.fromEntries(all));
  if (found === undefined) return [];
  const share = `${formatCount(found.count)} of ${formatCount(sum(all))}`;
  const lead = kind === 'corruptions' || kind === 'passedOver' ? 'Commonest' : 'Commonest cause';
  return [`${lead} of the ${KINDS[kind].toLowerCase()} (${share}): ${found.text}`];
}

/** Errors that the server sent to viewers, or else the messages that came about as often as events went missing. */
function sentInstead({ causes, deliveries, viewers, resyncs }: Result): string[] {
  const quoted = ranked(causes.passedOver).filter(([cause]) => cause.includes(BEFORE_WORDS));
  const wordsOf = (cause: string): string => cause.slice(withoutWords(cause).length + BEFORE_WORDS.length);
  const isError = ([cause]: [string, number]): boolean => withoutWords(cause) === READS_AS_ERROR;
  const error = quoted.find(isError);
  if (error !== undefined) {
    const count = sum(ranked(causes.passedOver).filter(isError));
    return [`Messages to viewers that read like an error (${formatCount(count)}), such as: ${wordsOf(error[0])}`];
  }
  const lost = deliveries.lost ?? 0;
  // A greeting comes once for each connection, and says nothing of a loss.
  const greetings = viewers.joined + resyncs.reconnect;
  return quoted
    .filter(([, count]) => count !== greetings && count >= lost / 1.5 && count <= lost * 1.5)
    .slice(0, 1)
    .map(
      ([cause, count]) => `Messages that were not read as events (${formatCount(count)}), such as: ${wordsOf(cause)}`,
    );
}

function breachesOf({ causes }: Result, { name, subject }: Figure): string[] {
  if (!name.startsWith('checks.')) return [];
  const prefix = `${subject}${BEFORE_WORDS}`;
  return Object.keys(causes.breaches)
    .filter((breach) => breach.startsWith(prefix))
    .slice(0, MOST_BREACHES)
    .map((breach) => `A breach of ${breach}`);
}

/** The commonest causes of what a figure counts, over the whole run. */
export function causesBehind(result: Result, figure: Figure): string[] {
  const { causes = [], error } = figure.declaration;
  const kinds = new Set([causes, EXPLAINED_BY[figure.name] ?? [], error === 'recovery' ? OF_RETURNS : []].flat());
  return [
    ...(OF_MISSING_EVENTS.includes(figure.name) ? sentInstead(result) : []),
    ...breachesOf(result, figure),
    ...[...kinds].flatMap((kind) => sentenceOn(result, kind, figure)),
  ];
}

/** What stands under the verdict's reasons in every report. Empty for a pass. */
export function causesOfVerdict(result: Result): string[] {
  return [...new Set(troubledRows(result).flatMap(({ figure }) => causesBehind(result, figure)))];
}
