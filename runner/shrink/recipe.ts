import { UsageError } from '../../contract/errors.ts';
import type { FaultSpec } from '../../contract/fault-schema.ts';
import { formatMs } from '../../contract/format.ts';
import { kindOf } from '../../faults/fault-kind.ts';
import { specsOf } from '../../faults/plan-faults.ts';
import type { Overrides } from '../scenario-file/overrides.ts';
import type { ResolvedScenario } from '../targets/target.ts';
import type { KeptFault } from './search.ts';

/** How to make a smaller scenario of another. It copies nothing, so the other's code, files and secrets stay where they are. */
export interface Recipe {
  /** A shipped scenario's name, or an absolute path. */
  readonly from: string;
  readonly overrides: Overrides;
  readonly flaw: string | undefined;
  readonly faults: readonly KeptFault[];
}

const FAULT_IN_BUDGET = /(?<=(?:^|\s)faults\.)\d+(?=\.)/g;

/** Gives the faults in a budget other numbers. It gives undefined if one of them has none. */
export function renumbered(budget: string, numberFor: (number: number) => number): string | undefined {
  const numbers = (budget.match(FAULT_IN_BUDGET) ?? []).map((number) => numberFor(Number(number)));
  return numbers.includes(-1) ? undefined : budget.replace(FAULT_IN_BUDGET, () => String(numbers.shift()));
}

/** Every fault of a scenario, written or drawn, both as it runs and as it may be shown. */
function everyFault({ scenario, shown, kind }: ResolvedScenario): { spec: FaultSpec; shown: FaultSpec; is: string }[] {
  const catalog = kind.faultCatalog(scenario);
  return specsOf(scenario, catalog).map((spec, index) => {
    const visible = (shown.faults as FaultSpec[])[index] ?? spec;
    const { key, kind: faultKind } = kindOf(spec, catalog);
    const names = faultKind.on === 'steps' ? [] : [visible[key], visible.on].flat();
    return { spec, shown: visible, is: [key, ...names.filter((name) => typeof name === 'string')].join(' ') };
  });
}

export function faultsToShrink(resolved: ResolvedScenario): KeptFault[] {
  return everyFault(resolved).map(({ spec, is }, index) => ({
    number: spec.originalNumber ?? index,
    is,
    forMs: spec.for,
  }));
}

/** The scenario with only these faults, and without its budgets on the others. */
export function withFaultsKept<Resolved extends ResolvedScenario>(
  resolved: Resolved,
  kept: readonly KeptFault[],
): Resolved {
  const all = everyFault(resolved);
  const shortened = kept.map(({ number, is, forMs }) => {
    const found = all[number];
    if (found?.is !== is)
      throw new UsageError(
        `Fault ${number} was "${is}" when the scenario was shrunk, and is now ${found ? `"${found.is}"` : 'missing'}. The original scenario or the seed has changed, so shrink it again.`,
      );
    if (forMs > found.spec.for || (forMs === 0 && found.spec.for > 0))
      throw new UsageError(
        `Fault ${number} lasts ${formatMs(found.spec.for)} in the original scenario, and cannot be shortened to ${formatMs(forMs)}.`,
      );
    const changes = { for: forMs, originalNumber: number };
    return { spec: { ...found.spec, ...changes }, shown: { ...found.shown, ...changes } };
  });
  const placeOf = (number: number): number => kept.findIndex((fault) => fault.number === number);
  const keptRules = (rules: unknown): string[] =>
    (rules as string[]).flatMap((rule) => renumbered(rule, placeOf) ?? []);
  const changesTo = (whole: { budgets: unknown; designTargets?: unknown }) => ({
    chaos: undefined,
    budgets: keptRules(whole.budgets),
    designTargets: keptRules(whole.designTargets),
  });
  const { scenario, shown } = resolved;
  return {
    ...resolved,
    scenario: { ...scenario, ...changesTo(scenario), faults: shortened.map((fault) => fault.spec) },
    shown: { ...shown, ...changesTo(shown), faults: shortened.map((fault) => fault.shown) },
  };
}
