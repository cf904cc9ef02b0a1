import { parseRule } from '../../contract/budget-rule.ts';
import { UsageError } from '../../contract/errors.ts';
import { findFigure } from '../../contract/figure-path.ts';
import { loadsOf } from '../../contract/loads.ts';
import { suggestName } from '../../contract/nearest-name.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { type Problem, problemAt } from './problem.ts';

const FAULT_WINDOWS = ['before', 'during', 'after'];

/** What a kind of target can measure. */
export interface BudgetRules {
  readonly checkNames: readonly string[];
  readonly stepNames?: readonly string[];
  readonly hasDriver: boolean;
  /** Why this target cannot have the figure with these keys, if it cannot. */
  whyNoFigure?(keys: string[]): string | undefined;
}

/** Why a scope's `requests.<name>` or `checks.<name>` cannot be in this scenario's result. */
function whyUnnamed(keys: string[], scenario: Scenario, rules: BudgetRules): string | undefined {
  const { checkNames, stepNames = [], hasDriver } = rules;
  const scopeKeys = { groups: 2, gateways: 2, addresses: 2, windows: 2, undisturbed: 1 }[keys[0] ?? ''] ?? 0;
  const [section, name] = keys.slice(scopeKeys);
  if (name === undefined) return undefined;
  if (section === 'checks' && !checkNames.includes(name))
    return `no check is named "${name}": ${suggestName(name, checkNames)}`;
  // A driver may count a request under any name.
  if (section !== 'requests' || hasDriver) return undefined;
  const names = loadsOf(scenario).flatMap(({ load }) =>
    'rate' in load && load.readBack ? [load.name, `${load.name}-readBack`] : load.name,
  );
  names.push(...stepNames);
  return names.includes(name) ? undefined : `no request or write is named "${name}": ${suggestName(name, names)}`;
}

/** Why a figure that some result could hold cannot be in this scenario's. */
function whyAbsent(keys: string[], scenario: Scenario): string | undefined {
  const [section, name = ''] = keys;
  const faults = scenario.faults.length + (scenario.chaos?.faults ?? 0);
  if (section === 'groups') {
    const groups = scenario.viewers.map((group) => group.name);
    if (!groups.includes(name) && !groups.includes(''))
      return `no group is named "${name}": ${suggestName(name, groups)}`;
  }
  if (section === 'windows') {
    const windows = [...Object.keys(scenario.windows), ...(faults === 0 ? [] : FAULT_WINDOWS)];
    if (faults === 0 && FAULT_WINDOWS.includes(name)) return `the window "${name}" exists only with faults or chaos`;
    if (!windows.includes(name)) return `no window is named "${name}": ${suggestName(name, windows)}`;
  }
  if (['faults', 'failoverTime', 'recoveryTime'].includes(section ?? '') && faults === 0)
    return 'the scenario has no faults';
  if (section === 'faults' && Number(name) >= faults) return `faults count from 0, and the last is ${faults - 1}`;
  if (section === 'httpLoad' && !scenario.httpLoad) return 'the scenario has no httpLoad';
  return undefined;
}

export function* budgetProblems(scenario: Scenario, rules: BudgetRules): Generator<Problem> {
  for (const name of FAULT_WINDOWS)
    if (name in scenario.windows)
      yield problemAt(['windows', name], 'this name is kept for a window that faults make: choose another');

  for (const key of ['budgets', 'designTargets'] as const) yield* ruleProblems(scenario, key, rules);
}

function* ruleProblems(scenario: Scenario, key: 'budgets' | 'designTargets', rules: BudgetRules): Generator<Problem> {
  for (const [index, text] of scenario[key].entries()) {
    try {
      const rule = parseRule(text);
      for (const { path } of rule.when ? [rule, rule.when] : [rule]) {
        const { keys } = findFigure(path);
        const why = whyAbsent(keys, scenario) ?? rules.whyNoFigure?.(keys) ?? whyUnnamed(keys, scenario, rules);
        if (why) yield problemAt([key, index], why);
      }
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      yield problemAt([key, index], error.message);
    }
  }
}
