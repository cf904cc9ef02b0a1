import { parseRule, type Rule } from '../contract/budget-rule.ts';
import type { Measurements } from '../contract/result.ts';

const ALWAYS = ['viewers.failed', 'deliveries.lost', 'deliveries.duplicated', 'deliveries.reordered', 'wrongState'];
/** A quick recovery would hide these, so they must not happen at all while nothing is broken. */
const UNDISTURBED = ['events.refused', 'resyncs.gap', 'disconnects'];

/**
 * The budgets that apply beside the scenario's own. Its own on the same figure takes the default's place; if that is
 * for some groups only, the default still holds for the others.
 */
export function defaultBudgets(measurements: Measurements, own: readonly Rule[]): Rule[] {
  const ownPaths = new Set(own.map(({ path }) => path.replace(/^undisturbed\./, '')));

  function pathsFor(figure: string, prefix: string, groups: readonly string[]): string[] {
    if (ownPaths.has(figure)) return [];
    const others = groups.map((group) => `groups.${group}.${figure}`).filter((path) => !ownPaths.has(path));
    return (others.length === groups.length ? [figure] : others).map((path) => prefix + path);
  }

  const { groups, undisturbed, silences, system, httpLoad } = measurements;
  const systemFigures = (['foldDivergences', 'logMismatches', 'crashes'] as const).filter(
    (name) => system[name] !== null,
  );
  const rules = Object.entries(measurements.checks).filter(([, { kind }]) => kind === 'rule');
  const requestFigures = Object.entries(measurements.requests).flatMap(([name, { ownWrites }]) => [
    ...(ownPaths.has(`requests.${name}.successRate`) ? [] : [`requests.${name}.failed`]),
    ...(ownWrites.checked > 0 ? [`requests.${name}.ownWrites.missed`] : []),
  ]);
  return [
    ...[...ALWAYS, ...(silences === null ? [] : ['silences'])].flatMap((figure) =>
      pathsFor(figure, '', Object.keys(groups)),
    ),
    ...UNDISTURBED.flatMap((figure) => pathsFor(figure, 'undisturbed.', Object.keys(undisturbed.groups))),
    ...(httpLoad ? pathsFor('httpLoad.errors', '', []) : []),
    ...requestFigures.flatMap((figure) => pathsFor(figure, 'undisturbed.', [])),
    ...rules.flatMap(([name]) => pathsFor(`checks.${name}.failed`, '', [])),
    ...systemFigures.flatMap((name) => pathsFor(`system.${name}`, '', [])),
  ].map((path) => parseRule(`${path} == 0`));
}
