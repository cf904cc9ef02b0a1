/** What happened to the viewers that were wronged. */

import { MOST_EXAMPLES, WRONGS, type Wrong } from '../contract/evidence.ts';
import type { Example } from '../contract/evidence-schema.ts';
import type { Figure } from '../contract/figure-path.ts';
import { formatCount, formatMs } from '../contract/format.ts';
import type { Result } from '../contract/result.ts';
import { counted } from './headline.ts';

const MOST_RANGES = 6;
const OF_WRONG_PICTURES_ALONE =
  'No event that they were owed went wrong. So the cause may be a snapshot that they began from, a change that was never sent as an event, or viewers that apply the same events with different results.';

export const spanWords = (from: number, until: number): string =>
  formatMs(from) === formatMs(until) ? `at ${formatMs(from)}` : `from ${formatMs(from)} to ${formatMs(until)}`;

export const rangeWords = (missed: Example['missed']): string =>
  missed.map(([from, to]) => (from === to ? `${from}` : `${from} to ${to}`)).join(', ');

/** Whether the example lists fewer sequences than it lost. */
export const hasMoreMissed = (missed: Example['missed'], { lost }: Example['wrongs']): boolean =>
  missed.reduce((listed, [from, to]) => listed + to - from + 1, 0) < (lost?.count ?? 0);

function arrival({ joined, failedToJoin, dueAt, refusal }: Example): string[] {
  if (!failedToJoin) return joined === undefined ? [] : [`It joined at ${formatMs(joined.at)} on ${joined.gateway}.`];
  const end = joined === undefined ? 'never got in' : `got in too late, at ${formatMs(joined.at)}`;
  const why = refusal === undefined ? '' : ` Its last failure was at ${formatMs(refusal.at)} (${refusal.cause}).`;
  return [`It was due at ${formatMs(dueAt ?? null)}, and ${end}.${why}`];
}

function cutWords({ cuts, cutCount, joined, gateway }: Example): string[] {
  const told = cuts.map(({ at, cause, backAt }) => {
    const end = backAt === null ? 'never live again' : `live again at ${formatMs(backAt)}`;
    return `It was cut off at ${formatMs(at)} (${cause}), and was ${end}.`;
  });
  return [
    ...told,
    ...(cutCount > cuts.length ? [`It was cut off ${counted(cutCount - cuts.length, 'more time')}.`] : []),
    ...(joined !== undefined && joined.gateway !== gateway ? [`It ended on ${gateway}.`] : []),
  ];
}

function harms({ missed, wrongs, wrongState }: Example): string[] {
  const shown = missed.slice(0, MOST_RANGES);
  const more = shown.length < missed.length || hasMoreMissed(missed, wrongs) ? ' and more' : '';
  const sequences = `sequence ${rangeWords(shown)}${more}`;
  const words: Record<Wrong, (events: string) => string> = {
    lost: (events) => `missed ${events} (${sequences})`,
    duplicated: (events) => `got ${events} again`,
    reordered: (events) => `got ${events} out of order`,
    misrouted: (events) => `got ${events} of a topic that it did not hold (first ${wrongs.misrouted?.topic})`,
    corrupted: (events) => `got ${events} with a value changed or missing`,
  };
  return [
    // An older result has only the sequences.
    ...(wrongs.lost === undefined && missed.length > 0 ? [`It missed ${sequences}.`] : []),
    ...WRONGS.flatMap((wrong) => {
      const found = wrongs[wrong];
      return found
        ? `It ${words[wrong](counted(found.count, 'event'))}, due ${spanWords(found.from, found.until)}.`
        : [];
    }),
    ...(wrongState ? ['It ended with a wrong picture.'] : []),
  ];
}

/** The stories of the first few, which are of every sort that the run had. */
export function stories({ examples }: Result, most: number): string[] {
  const told = examples.slice(0, most).map((example) => {
    const { viewer, group, gateway, topic } = example;
    const events = [arrival, cutWords, harms].flatMap((tell) => tell(example));
    return `Viewer ${viewer} (group ${group}, ${example.joined ? '' : `${gateway}, `}${topic}): ${events.join(' ')}`;
  });
  if (examples.length <= most) return told;
  const listed = examples.length < MOST_EXAMPLES ? 'all' : 'the first';
  return [...told, `misses.csv lists ${listed} ${formatCount(examples.length)}, with a row for each viewer and topic.`];
}

function isExampleOf({ name, section, owner }: Figure, example: Example): boolean {
  const { group, wrongs, wrongState, failedToJoin } = example;
  // A story does not say at which gateway or in which window each wrong counted.
  if (section !== '' && !(section === 'groups' && owner === group)) return false;
  if (name === 'wrongState' || name === 'viewers.failed') return name === 'wrongState' ? wrongState : failedToJoin;
  return WRONGS.some((wrong) => name === `deliveries.${wrong}` && wrongs[wrong] !== undefined);
}

function whenPicturesWentWrong(wronged: readonly Example[]): string[] {
  const joinedAt = wronged.flatMap(({ joined }) => joined?.at ?? []);
  if (joinedAt.length === 0) return [];
  const span = spanWords(Math.min(...joinedAt), Math.max(...joinedAt));
  return [
    `When: they joined ${span}, and ended wrong. Only their last pictures were compared, so the run did not see when each first differed.`,
  ];
}

/** What the viewers that count in a figure have in common. */
export function whoWasWronged({ examples, viewers }: Result, figure: Figure): string[] {
  const wronged = [
    ...new Map(examples.filter((one) => isExampleOf(figure, one)).map((one) => [one.viewer, one])).values(),
  ];
  const dueAt = wronged.flatMap((one) => one.dueAt ?? []);
  if (dueAt.length === 0) return [];
  const cut = wronged.filter(({ cutCount }) => cutCount > 0).length;
  const count = `${examples.length < MOST_EXAMPLES ? '' : 'at least '}${formatCount(wronged.length)}`;
  const came = `due to join ${spanWords(Math.min(...dueAt), Math.max(...dueAt))}`;
  const whoWasCut =
    cut === 0 ? 'None of them was ever cut off.' : `The connection of ${formatCount(cut)} was cut at some time.`;
  const cuts = figure.name === 'viewers.failed' ? '' : ` ${whoWasCut}`;
  const gotAll = figure.name === 'wrongState' && wronged.every(({ wrongs }) => Object.keys(wrongs).length === 0);
  return [
    `Who: ${count} of ${counted(viewers.planned, 'viewer')}, ${came}.${cuts}`,
    ...(figure.name === 'wrongState' ? whenPicturesWentWrong(wronged) : []),
    ...(gotAll ? [OF_WRONG_PICTURES_ALONE] : []),
  ];
}
