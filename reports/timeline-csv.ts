import { findFigure } from '../contract/figure-path.ts';
import type { Result, TimelinePoint } from '../contract/result.ts';
import { type Column as CsvColumn, csv } from './csv.ts';
import { readFigure } from './figures.ts';
import { TIMELINE_COLUMNS } from './timeline-columns.ts';

type Column = CsvColumn<TimelinePoint>;

function namesIn({ points }: Result['timeline'], read: (point: TimelinePoint) => object | undefined): string[] {
  const names = new Set<string>();
  for (const point of points) for (const name of Object.keys(read(point) ?? {})) names.add(name);
  return [...names].sort(new Intl.Collator('en', { numeric: true }).compare);
}

export const componentsOf = (timeline: Result['timeline']): string[] => namesIn(timeline, (point) => point.resources);

function columnsOf(result: Result): Column[] {
  const { timeline, faults } = result;
  const { step, marks } = timeline;
  const tagsByStep = new Map<number, string[]>();
  for (const { at, tag } of marks) {
    const index = Math.floor(at / step);
    tagsByStep.set(index, [...(tagsByStep.get(index) ?? []), tag]);
  }
  const faultsAt = (at: number): string[] =>
    faults
      .filter(({ beganAt, endedAt }) => beganAt !== null && beganAt < at + step && (endedAt ?? Infinity) >= at)
      .map(({ name }) => name);
  // The timeline has 0 for a count that the run could not measure, and the cell must be empty.
  const isUnmeasured = (path: string): boolean =>
    findFigure(path).unit === 'count' && readFigure(result, path) === null;
  return [
    ...TIMELINE_COLUMNS.map(([name, path, read]): Column => [name, path && isUnmeasured(path) ? () => null : read]),
    ['marks', ({ at }) => tagsByStep.get(Math.floor(at / step))?.join(', ')],
    ['faults', ({ at }) => faultsAt(at).join(', ')],
    ['mode', () => result.mode],
    ...componentsOf(timeline).flatMap((name): Column[] => [
      [`cpuCores.${name}`, (point) => point.resources[name]?.cpu],
      [`memoryBytes.${name}`, (point) => point.resources[name]?.memoryBytes],
    ]),
    ...namesIn(timeline, (point) => point.worstAgeByGroup).map(
      (name): Column => [`ageMaxMs.${name}`, (point) => point.worstAgeByGroup?.[name]],
    ),
    ...namesIn(timeline, (point) => point.requests).flatMap((name): Column[] => [
      [`requests.${name}`, (point) => point.requests?.[name]?.count ?? 0],
      [`failedRequests.${name}`, (point) => point.requests?.[name]?.failed ?? 0],
      [`requestP99Ms.${name}`, (point) => point.requests?.[name]?.p99],
    ]),
  ];
}

/** A row for each step. A cell is empty where there were no samples. */
export function timelineCsv(result: Result): string {
  return csv(columnsOf(result), result.timeline.points);
}
