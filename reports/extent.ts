/** Whom and what time a figure covers, for the figures that no viewer's story explains. */

import type { Figure } from '../contract/figure-path.ts';
import { formatCount } from '../contract/format.ts';
import type { Result } from '../contract/result.ts';
import { readFigure } from './figures.ts';
import { counted } from './headline.ts';
import { spanWords } from './stories.ts';

const MOST_GROUPS = 5;

const wholeRun = ({ scenario }: Result): string => `the whole run, ${spanWords(0, scenario.duration)}`;

function whoAskedForSnapshots({ groups }: Result): string[] {
  const asking = Object.entries(groups)
    .map(([name, { snapshots }]) => ({ name, requests: snapshots.requests }))
    .filter(({ requests }) => requests > 0)
    .sort((a, b) => b.requests - a.requests);
  if (asking.length === 0) return [];
  const named = asking.slice(0, MOST_GROUPS).map(({ name, requests }) => `${name} (${formatCount(requests)})`);
  const rest = asking.length > MOST_GROUPS ? `, and ${counted(asking.length - MOST_GROUPS, 'more group')}` : '';
  return [`Who: the snapshot requests came from the viewers of ${named.join(', ')}${rest}.`];
}

function samplesOfCheck(result: Result, { path, name, section }: Figure): string[] {
  const count = readFigure(result, path.replace(/\w+$/, 'count'));
  const value = readFigure(result, path);
  if (count === null || value === null) return [];
  const samples = `${counted(count, 'sample')}${section === '' ? ` of ${wholeRun(result)}` : ''}`;
  const what =
    name === 'checks.*.share'
      ? `It came up in ${formatCount(Math.round(value * count))} of ${samples}`
      : `It is the mean of ${samples}`;
  return [`${what}. The check does not record whom each sample concerned.`];
}

export function extentOf(result: Result, figure: Figure): string[] {
  const { name, section } = figure;
  if (name === 'checks.*.share' || name === 'checks.*.mean') return samplesOfCheck(result, figure);
  if (section !== '') return [];
  if (name.startsWith('snapshots.') && name !== 'snapshots.failed') return whoAskedForSnapshots(result);
  if (!name.startsWith('amplification.')) return [];
  return [
    `It is counted over ${wholeRun(result)}. It is work for the target's servers, and concerns no one viewer or moment.`,
  ];
}
