import type { FaultSpec } from '../../contract/fault-schema.ts';
import type { Result } from '../../contract/result.ts';
import { renumbered } from './recipe.ts';

type Run = Pick<Result, 'verdict' | 'budgets' | 'faults' | 'scenario' | 'crashes'>;

const numberOf = ({ scenario }: Run, index: number): number =>
  (scenario.faults as FaultSpec[])[index]?.originalNumber ?? index;

/** The budgets that a run missed, with each fault under its number in the original scenario. */
export function missedBudgets(run: Run): string[] {
  const missed = run.budgets.filter(({ verdict }) => verdict === 'fail');
  return missed.flatMap(({ rule }) => renumbered(rule, (index) => numberOf(run, index)) ?? []);
}

/** A run with no faults has no windows for them, and its default budgets are on the whole run. */
const onWholeRun = (rule: string): string => rule.replace(/^(?:windows\.(?:before|after)|undisturbed)\./, '');

const crashedIn = ({ crashes = [] }: Run): string =>
  [...new Set(crashes.map(({ component }) => component))].sort().join();

/** Whether a try missed just the budgets that the original did, with the same crashes and the same targets of faults. */
export function failsTheSameWay(original: Run, tried: Run): boolean {
  const names = new Map(original.faults.map(({ name }, index) => [numberOf(original, index), name]));
  if (tried.faults.some(({ name }, index) => names.get(numberOf(tried, index)) !== name)) return false;
  const missedIn = (run: Run): string =>
    [...new Set(missedBudgets(run).map((rule) => (tried.faults.length === 0 ? onWholeRun(rule) : rule)))]
      .sort()
      .join('\n');
  return tried.verdict === 'fail' && missedIn(original) === missedIn(tried) && crashedIn(original) === crashedIn(tried);
}
