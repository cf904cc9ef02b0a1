/** The parts of a run that its charts mark: faults, recovery, poor links and windows. Times are in seconds. */

import type { Result } from '../../contract/result.ts';
import { hasResumed } from '../recovery.ts';
import type { Span, Stretch } from './browser/chart-spec.ts';
import { testedScenario } from './tested-scenario.ts';

type Unplaced = Omit<Span, 'lane'>;

/** Any more spans share the last lane. */
const MOST_LANES = 12;

const spanOf = (kind: Span['kind'], label: string, fromMs: number, untilMs: number): Unplaced => ({
  kind,
  label,
  from: fromMs / 1000,
  until: untilMs / 1000,
});

function faultSpans({ faults, run }: Result): Unplaced[] {
  const spans = faults.flatMap((fault) => {
    const { name, beganAt, endedAt, recoveryTime } = fault;
    if (beganAt === null) return [];
    const broken = spanOf('fault', name, beganAt, endedAt ?? run.elapsed);
    if (endedAt === null || !recoveryTime) return broken;
    return [
      broken,
      spanOf('recovery', hasResumed(fault) ? 'recovery' : 'not recovered', endedAt, endedAt + recoveryTime),
    ];
  });
  return spans.sort((a, b) => Number(a.kind === 'recovery') - Number(b.kind === 'recovery'));
}

function scenarioSpans(result: Result): Unplaced[] {
  const { viewers, windows } = testedScenario(result);
  const { duration } = result.scenario;
  const links = viewers.flatMap(({ name, link: { stall, silent, flap } = {} }) => [
    ...(stall ? [spanOf('link', `stall of group ${name}`, stall.at, stall.at + stall.for)] : []),
    ...(silent ? [spanOf('link', `silence of group ${name}`, silent.at, silent.at + silent.for)] : []),
    ...(flap ? [spanOf('flap', `flaps of group ${name}`, flap.at, duration)] : []),
  ]);
  const named = Object.entries(windows).map(([name, { from, until = result.run.elapsed }]) =>
    spanOf('window', `window ${name}`, from, until),
  );
  return [...links, ...named].filter(({ from }) => from * 1000 < result.run.elapsed);
}

/** Spans of one kind share a lane where they do not overlap. */
export function spansOf(result: Result): Span[] {
  const lanes: Unplaced[][] = [];
  return [...faultSpans(result), ...scenarioSpans(result)].map((span) => {
    const fits = (other: Unplaced): boolean =>
      other.kind === span.kind && (other.until <= span.from || other.from >= span.until);
    const free = lanes.findIndex((others) => others.every(fits));
    const lane = free < 0 ? Math.min(lanes.length, MOST_LANES - 1) : free;
    lanes[lane] = [...(lanes[lane] ?? []), span];
    return { ...span, lane };
  });
}

/** When a window applies. It is one of the scenario's, or `before`, `during` or `after` the faults. */
export function stretchesOf(result: Result, window: string): Stretch[] {
  const own = scenarioSpans(result).find(({ label }) => label === `window ${window}`);
  if (own !== undefined) return [[own.from, own.until]];
  const during: [number, number][] = [];
  for (const { from, until } of faultSpans(result).sort((a, b) => a.from - b.from)) {
    const last = during.at(-1);
    if (last !== undefined && from <= last[1]) last[1] = Math.max(last[1], until);
    else during.push([from, until]);
  }
  const startOf = (index: number): number => during[index]?.[0] ?? result.run.elapsed / 1000;
  if (window === 'before') return [[0, startOf(0)]];
  if (window === 'after') return during.map(([, until], index) => [until, startOf(index + 1)]);
  return window === 'during' ? during : [];
}
