/** Reads figures from a result, and names them for a reader who has never seen a scenario. */

import type { Declaration } from '../contract/figure-declaration.ts';
import type { Figure } from '../contract/figure-path.ts';
import type { Figures, Measurements } from '../contract/result.ts';

/** The figure at a budget's path, or null where the run has none. */
export function readFigure(figures: Figures, path: string): number | null {
  const value = readPath(figures, path);
  return typeof value === 'number' ? value : null;
}

/** A percentile with the generator's own lag taken off each sample, or null where the figure has no floor. */
export function readFloor(measurements: Measurements, { path }: Figure): number | null {
  return readFigure(measurements, path.replace(/\w+$/, 'floor.$&'));
}

/** Whatever is at a path. A key may itself hold dots, as the name of a gateway does. */
export function readPath(value: unknown, path: string): unknown {
  if (typeof value !== 'object' || value === null) return undefined;
  const record = value as Record<string, unknown>;
  if (Object.hasOwn(record, path)) return record[path];
  const key = Object.keys(record).find((name) => path.startsWith(`${name}.`));
  return key === undefined ? undefined : readPath(record[key], path.slice(key.length + 1));
}

/** Whether the run had anything of the kind, as a run with no switches has no switch time. */
export function appliesToRun(measurements: Measurements, { shownWith }: Declaration): boolean {
  return shownWith === undefined || readFigure(measurements, shownWith) !== null;
}

const SCOPE_NAMES: Record<string, string> = { gateways: '', addresses: '', windows: 'window ', faults: 'fault ' };
const FAULT_WINDOWS = /^(before|during|after)$/;

export const lowerFirst = (text: string): string => text.replace(/^[A-Z](?![A-Z])/, (first) => first.toLowerCase());

/** The named checks of a run. A check's description reads better in a title than its name does. */
type Described = Pick<Figures, 'checks'>;

function subjectWords({ name, subject = '' }: Figure, run: Described | undefined): string {
  if (name.startsWith('checks.')) return `“${run?.checks[subject]?.description || subject}”`;
  return /^requests\.\*\.(successRate|latency)/.test(name) ? `${subject} requests` : subject;
}

/** Names a figure without saying which group, gateway, window or fault it is of. */
export function nameOfFigure(figure: Figure, run?: Described): string {
  const { declaration, statistic } = figure;
  const label = declaration.label.split('*').join(subjectWords(figure, run));
  if (statistic === 'max') return `Worst ${lowerFirst(label)}`;
  return `${label} ${statistic.replace('.', ' ').replace('p999', 'p99.9')}`.trimEnd();
}

export function nameWithScope(figure: Figure, run?: Described): string {
  const { section, owner } = figure;
  if (section === 'windows' && FAULT_WINDOWS.test(owner ?? '')) return `${nameOfFigure(figure, run)} ${owner} faults`;
  const scopes = [
    ...(owner === undefined ? [] : [`${SCOPE_NAMES[section] ?? 'group '}${owner}`]),
    ...(section === 'undisturbed' ? ['undisturbed'] : []),
  ];
  return nameOfFigure(figure, run) + (scopes.length > 0 ? ` (${scopes.join(', ')})` : '');
}
