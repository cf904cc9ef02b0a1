import type { Verdict } from '../../contract/result.ts';

/** How one trial at one load went. */
export interface Outcome {
  readonly load: number;
  readonly verdict: Verdict;
  /** It passed, but not by much. */
  readonly close: boolean;
}

/** The loads that may be tried, which are whole numbers. */
export interface SearchRange {
  readonly least: number;
  readonly start: number;
  readonly most: number;
}

export interface SearchState {
  /** The highest load that passed and never failed, below all that gave out. */
  readonly held: number | undefined;
  /** The lowest load that failed once, or that was inconclusive twice. */
  readonly gaveOut: { readonly load: number; readonly verdict: Exclude<Verdict, 'pass'> } | undefined;
  /** The load to try now. Undefined once the search is over. */
  readonly next: number | undefined;
  /** Whether it is over because it has its answer, and not because its trials ran out. */
  readonly isSettled: boolean;
}

export const MAX_TRIALS = 40;
/** The answer is at least this share of any limit that the trials leave possible. */
const PRECISION = 0.92;
const STEP_UP = 2;
const STEP_DOWN = 4;

interface Level {
  readonly load: number;
  readonly passes: number;
  /** Undefined while it needs another trial. */
  readonly verdict: Verdict | undefined;
}

/** One failure is enough, since a load that fails now and then does not hold. An inconclusive trial is repeated. */
function levelOf(load: number, outcomes: readonly Outcome[]): Level {
  const here = outcomes.filter((outcome) => outcome.load === load);
  const count = (verdict: Verdict): number => here.filter((outcome) => outcome.verdict === verdict).length;
  const passes = count('pass');
  if (count('fail') > 0) return { load, passes, verdict: 'fail' };
  if (count('inconclusive') > 1) return { load, passes, verdict: 'inconclusive' };
  const isClear = here.every(({ verdict, close }) => verdict === 'pass' && !close);
  return { load, passes, verdict: isClear || passes > 1 ? 'pass' : undefined };
}

function nextLoad(range: SearchRange, held: Level | undefined, gaveOutAt: number | undefined): number | undefined {
  if (held === undefined) {
    if (gaveOutAt === undefined) return range.start;
    return gaveOutAt > range.least ? Math.max(range.least, Math.floor(gaveOutAt / STEP_DOWN)) : undefined;
  }
  if (gaveOutAt === undefined && held.load < range.most) return Math.min(range.most, held.load * STEP_UP);
  if (gaveOutAt !== undefined && held.load < PRECISION * (gaveOutAt - 1))
    return Math.max(held.load + 1, Math.floor(Math.sqrt(held.load * gaveOutAt)));
  // The answer itself is always tried twice.
  return held.passes < 2 ? held.load : undefined;
}

/** Gives the state of a search for the highest load that holds, after these trials. */
export function searchStateOf(range: SearchRange, outcomes: readonly Outcome[]): SearchState {
  const loads = [...new Set(outcomes.map(({ load }) => load))].sort((a, b) => a - b);
  let held: Level | undefined;
  let open: Level | undefined;
  let gaveOut: SearchState['gaveOut'];
  for (const level of loads.map((load) => levelOf(load, outcomes))) {
    if (level.verdict === 'pass') held = level;
    else if (level.verdict === undefined) open = level;
    else {
      gaveOut = { load: level.load, verdict: level.verdict };
      break;
    }
  }
  const next = open?.load ?? nextLoad(range, held, gaveOut?.load);
  return {
    held: held?.load,
    gaveOut,
    next: outcomes.length < MAX_TRIALS ? next : undefined,
    isSettled: next === undefined,
  };
}

/** The highest load at which `holds` is true, for a question that always gets the same answer. */
export function searchOnce(range: SearchRange, holds: (load: number) => boolean): SearchState {
  const outcomes: Outcome[] = [];
  for (;;) {
    const state = searchStateOf(range, outcomes);
    const load = state.next;
    if (load === undefined) return state;
    const known = outcomes.find((outcome) => outcome.load === load);
    outcomes.push(known ?? { load, verdict: holds(load) ? 'pass' : 'fail', close: false });
  }
}
