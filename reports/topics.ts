/** A run's figures, topic by topic. */

import { MOST_TOPICS, WRONGS } from '../contract/evidence.ts';
import type { TopicFigures } from '../contract/evidence-schema.ts';
import type { Unit } from '../contract/figure-declaration.ts';
import type { Figure } from '../contract/figure-path.ts';
import { formatCount, formatFigure, formatMs } from '../contract/format.ts';
import type { Result } from '../contract/result.ts';
import { readFigure } from './figures.ts';

type Key = Exclude<keyof TopicFigures, 'name'>;

/** Each with the run's own figure. Where that was not measured, neither was a topic's. */
const COLUMNS: readonly (readonly [heading: string, key: Key, path: string, unit: Unit])[] = [
  ['Owed', 'expected', 'deliveries.expected', 'count'],
  ['Lost', 'lost', 'deliveries.lost', 'count'],
  ['Duplicated', 'duplicated', 'deliveries.duplicated', 'count'],
  ['Out of order', 'reordered', 'deliveries.reordered', 'count'],
  ['Misrouted', 'misrouted', 'deliveries.misrouted', 'count'],
  ['Corrupted', 'corrupted', 'deliveries.corrupted', 'count'],
  ['Wrong picture', 'wrongState', 'wrongState', 'count'],
  ['Mean age', 'meanArrivedAge', 'deliveryAge.count', 'ms'],
  ['Worst age', 'maxArrivedAge', 'deliveryAge.count', 'ms'],
];

export interface TopicTable {
  readonly intro: string;
  readonly header: readonly string[];
  readonly rows: readonly (readonly [name: string, ...figures: string[]])[];
}

/** The first `most` topics, or undefined if the result has none. */
export function topicTable(result: Result, most: number): TopicTable | undefined {
  if (!result.topics?.worst.length) return undefined;
  const { count, wronged, worst } = result.topics;
  const columns = COLUMNS.filter(([, , path]) => readFigure(result, path) !== null);
  const shown = worst.slice(0, most);
  const which = shown.length < count ? `These are the worst ${formatCount(shown.length)}` : 'The worst come first';
  return {
    intro: `Something went wrong on ${wronged === 0 ? 'none' : formatCount(wronged)} of ${formatCount(count)} topics. ${which}. Ages are of the events that arrived, and a misrouted event counts under its own topic.`,
    header: ['Topic', ...columns.map(([heading]) => heading)],
    rows: shown.map((topic) => [topic.name, ...columns.map(([, key, , unit]) => formatFigure(topic[key], unit))]),
  };
}

/** Which topic was worst in a figure of the whole run. */
export function worstTopic({ topics, deliveries }: Result, { name, section }: Figure): string[] {
  // A topic's ages leave out what was lost.
  const isAge = name === 'arrivedAge' || (name === 'deliveryAge' && !deliveries.lost);
  const wrong = name === 'wrongState' ? name : WRONGS.find((one) => name === `deliveries.${one}`);
  const key = isAge ? 'maxArrivedAge' : wrong;
  if (topics === null || key === undefined || section !== '') return [];
  const having = topics.worst.filter((topic) => topic[key]).sort((a, b) => (b[key] ?? 0) - (a[key] ?? 0));
  const [worst, next] = having;
  if (worst === undefined) return [];
  // Wronged topics are listed first, so with many of them the worst in one figure may not be listed.
  const isWhole = topics.wronged < MOST_TOPICS;
  const which = isWhole ? 'topic' : 'of the listed topics';
  if (isAge) return [`Slowest ${which}: ${worst.name}, where an event took ${formatMs(worst[key])} to arrive.`];
  const spread = `It happened on ${isWhole ? '' : 'at least '}${formatCount(having.length)} of ${formatCount(topics.count)} topics.`;
  const rest = next === undefined ? spread : `Next is ${next.name}, with ${formatCount(next[key])}. ${spread}`;
  return [`Worst ${which}: ${worst.name}, with ${formatCount(worst[key])}. ${rest}`];
}
