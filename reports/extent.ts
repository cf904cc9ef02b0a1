/** Whom and what time a figure covers, for the figures that no viewer's story explains. */

import type { Figure } from '../contract/figure-path.ts';
import { formatCount } from '../contract/format.ts';
import type { Result } from '../contract/result.ts';
import { readFigure } from './figures.ts';
import { counted } from './headline.ts';
import { spanWords } from './stories.ts';
import { windowSpan } from './when.ts';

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

/** The window that holds most of a check's samples, if one does. */
function whenSampled(result: Result, countPath: string, count: number): string[] {
  const inWindow = (name: string): number => readFigure(result, `windows.${name}.${countPath}`) ?? 0;
  const [window] = Object.keys(result.windows).sort((a, b) => inWindow(b) - inWindow(a));
  if (window === undefined || inWindow(window) <= count / 2) return [];
  const span = windowSpan(result, window);
  return span === undefined
    ? []
    : [`The window ${window}, ${span}, holds ${formatCount(inWindow(window))} of the samples.`];
}

function samplesOfCheck(result: Result, { path, name, section }: Figure): string[] {
  const countPath = path.replace(/\w+$/, 'count');
  const count = readFigure(result, countPath);
  const value = readFigure(result, path);
  if (count === null || value === null) return [];
  const samples = `${counted(count, 'sample')}${section === '' ? ' in the whole run' : ''}`;
  const what =
    name === 'checks.*.share'
      ? `It came up in ${formatCount(Math.round(value * count))} of ${samples}`
      : `It is the mean of ${samples}`;
  return [
    `${what}. The check does not record which viewer or user each sample concerned.`,
    ...(section === '' ? whenSampled(result, countPath, count) : []),
  ];
}

export function extentOf(result: Result, figure: Figure): string[] {
  const { name, section } = figure;
  if (name === 'checks.*.share' || name === 'checks.*.mean') return samplesOfCheck(result, figure);
  if (section !== '') return [];
  if (name.startsWith('snapshots.') && name !== 'snapshots.failed') return whoAskedForSnapshots(result);
  if (!name.startsWith('amplification.')) return [];
  return [
    `It is counted over ${wholeRun(result)}. It is work for the target's servers, and is not counted by viewer or by moment.`,
  ];
}
