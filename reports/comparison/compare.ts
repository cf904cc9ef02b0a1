import type { Rule } from '../../contract/budget-rule.ts';
import { UsageError } from '../../contract/errors.ts';
import type { Declaration } from '../../contract/figure-declaration.ts';
import { findFigure } from '../../contract/figure-path.ts';
import { declarationsIn, FIGURES } from '../../contract/figures.ts';
import { formatFigure } from '../../contract/format.ts';
import type { Result, Verdict } from '../../contract/result.ts';
import { judgeBudget } from '../budget.ts';
import { appliesToRun, readFigure } from '../figures.ts';
import { assertComparable, type Change, changeOf, isDefect, LEAST_RUNS, type Strictness } from './figure-change.ts';
import { hardwareDifferences, type NamedRun, otherDifferences, refuseUnlike, type TargetKeys } from './likeness.ts';

export const USUAL_TOLERANCE = 0.1;

/** Shared out among the noisy figures, so that comparing more of them raises no more false alarms. */
const FALSE_ALARM_IN_ALL = 0.05;
const MOST_FALSE_ALARM = 0.02;

export interface Sides {
  readonly baseline: readonly NamedRun[];
  readonly candidate: readonly NamedRun[];
}

/** The run whose scenario and date stand for the whole comparison. */
export function subjectOf({ candidate: [first] }: Sides): Result {
  if (first === undefined) throw new UsageError('A comparison needs a candidate run.');
  return first.result;
}

export interface CompareOptions {
  readonly targetKeys?: TargetKeys;
  readonly tolerance?: number | undefined;
  readonly figures?: readonly string[] | undefined;
}

export interface RunComparison {
  readonly verdict: Verdict;
  readonly mode: Result['mode'];
  readonly tolerance: number;
  readonly reasons: readonly string[];
  readonly notCompared: readonly string[];
  readonly notes: readonly string[];
  readonly changes: readonly (Change & { readonly path: string })[];
}

/** The figures that are compared unless others are asked for: times and rates, defects, then what only some runs have. */
function usualFigures(runs: readonly NamedRun[]): string[] {
  const rank = ({ shownWith, worse }: Declaration): number => (shownWith ? 2 : Number(worse === 'any'));
  return declarationsIn(FIGURES)
    .filter(([, declaration]) => runs.some(({ result }) => appliesToRun(result, declaration)))
    .sort(([, a], [, b]) => rank(a) - rank(b))
    .flatMap(([name, { compared = [] }]) => (compared === true ? name : compared.map((key) => `${name}.${key}`)));
}

/** The runs with too few samples of a figure. They are found with a budget that any value meets, which only they cannot pass. */
function lacksOfSamples(runs: readonly NamedRun[], path: string): { name: string; lack: string }[] {
  const rule: Rule = { text: path, path, unit: findFigure(path).unit, operator: '>', limit: -Infinity };
  return runs.flatMap(({ name, result }) => {
    const { reason } = judgeBudget(result, rule, false);
    return reason === undefined ? [] : { name, lack: reason };
  });
}

/** A run that failed a budget may also have been a bad measurement, which its verdict does not show. */
function doubtAbout({ name, result: { run, verdict, reasons, generator, faults } }: NamedRun): string[] {
  if (run.interrupted) return [`${name} was interrupted.`];
  if (run.profile !== null) return [`${name} ran under a profiler, which slows it.`];
  if (verdict === 'inconclusive') return [`${name} was itself inconclusive: ${reasons[0] ?? ''}`];
  const isUnsound = generator.saturated || generator.problems.length > 0 || faults.some(({ error }) => error !== null);
  return isUnsound ? [`${name} did not offer the planned load.`] : [];
}

/** A baseline that an earlier release made lacks some counts of defects. Such a count is no regression while it is 0. */
function isNewAndClean(path: string, { baseline, candidate }: Sides): boolean {
  const allAre = (runs: readonly NamedRun[], value: number | null): boolean =>
    runs.every(({ result }) => readFigure(result, path) === value);
  return isDefect(path) && allAre(baseline, null) && allAre(candidate, 0);
}

/** A time that an earlier release did not measure has nothing to be worse than. */
function isNewTime(path: string, { baseline }: Sides): boolean {
  const { isAdded, unit, kind } = findFigure(path).declaration;
  const isLacking = baseline.every(({ result }) => readFigure(result, path) === null);
  return isAdded === true && unit === 'ms' && kind === 'nullable' && isLacking;
}

function judgeFigure(path: string, sides: Sides, strictness: Strictness): Change {
  const changeIn = (figure: string): Change => {
    const read = (runs: readonly NamedRun[]): number[] => runs.map(({ result }) => readFigure(result, figure) ?? 0);
    return changeOf(figure, read(sides.baseline), read(sides.candidate), strictness);
  };
  const change = changeIn(path);
  const { declaration, statistic: percentile } = findFigure(path);
  const holdsLag =
    declaration.error === 'age' ||
    declaration.error === 'publish' ||
    (declaration.error === 'lag' && declaration.excuse !== 'generatorsOwn');
  if (change.verdict !== 'fail' || !holdsLag || percentile.startsWith('floor.')) return change;
  // What the generator caused is never counted against the target. The floor has its lag taken off.
  const floor = changeIn(path.replace(/\w+$/, 'floor.$&'));
  const lag = changeIn(`generator.lag.${percentile}`);
  if (lag.verdict !== 'fail' || floor.verdict === 'fail') return change;
  const reason = `is worse, but so is the generator's own lag, which could explain it: ${formatFigure(lag.baseline, 'ms')} to ${formatFigure(lag.candidate, 'ms')}.`;
  return { ...change, verdict: 'inconclusive', reason };
}

/** Throws a `UsageError` for runs or figures that cannot be compared. */
export function compareRuns(sides: Sides, options: CompareOptions = {}): RunComparison {
  const { tolerance = USUAL_TOLERANCE, targetKeys = { settings: [], addresses: [] } } = options;
  const runs = [...sides.baseline, ...sides.candidate];
  const figures = [...new Set(options.figures ?? usualFigures(runs))];
  figures.forEach(assertComparable);
  refuseUnlike(runs, figures, targetKeys);

  const fewest = Math.min(sides.baseline.length, sides.candidate.length);
  // Each of these could cause a regression or hide one, so any of them makes every figure inconclusive.
  const overriding = [
    ...(fewest < LEAST_RUNS ? [`It takes ${LEAST_RUNS} runs a side to tell noise from change, and 5 are better.`] : []),
    ...hardwareDifferences(runs).map((difference) => `The runs were not made alike: ${difference}.`),
    ...runs.flatMap(doubtAbout),
  ];
  const gaps: string[] = [];
  const notCompared: string[] = [];
  const comparable = figures.filter((path) => {
    const lacking = lacksOfSamples(runs, path);
    const [first] = lacking;
    if (first === undefined) return true;
    if (lacking.length === runs.length && options.figures === undefined) notCompared.push(first.lack);
    else if (options.figures === undefined && isNewAndClean(path, sides))
      notCompared.push(`${path} was not measured in the baseline, and is 0 in the candidate.`);
    else if (options.figures === undefined && isNewTime(path, sides))
      notCompared.push(`${path} was not measured in the baseline.`);
    else gaps.push(`In ${first.name}, ${first.lack}`);
    return false;
  });

  const noisy = comparable.filter((path) => !isDefect(path)).length;
  const strictness = { tolerance, falseAlarm: Math.min(MOST_FALSE_ALARM, FALSE_ALARM_IN_ALL / noisy) };
  const judged = comparable.map((path) => ({ path, ...judgeFigure(path, sides, strictness) }));
  const changes = overriding.length > 0 ? judged.map((one) => ({ ...one, verdict: 'inconclusive' as const })) : judged;
  const reasonsFor = (verdict: Verdict): string[] =>
    judged.filter((change) => change.verdict === verdict).map(({ path, reason }) => `${path} ${reason}`);
  const failures = overriding.length > 0 ? [] : reasonsFor('fail');
  const doubts = [...overriding, ...gaps, ...(overriding.length > 0 ? [] : reasonsFor('inconclusive'))];
  if (changes.length === 0 && doubts.length === 0) doubts.push('No figure could be compared.');

  return {
    verdict: failures.length > 0 ? 'fail' : doubts.length > 0 ? 'inconclusive' : 'pass',
    mode: runs[0]?.result.mode ?? 'measured',
    tolerance,
    reasons: [...failures, ...doubts],
    notCompared,
    notes: [
      ...otherDifferences(runs, targetKeys),
      ...runs.filter(({ result }) => result.verdict === 'fail').map(({ name }) => `${name} missed its own budgets`),
    ],
    changes,
  };
}
