/** Figures in words, for a reader who has never seen a scenario. */

import type { Figure } from '../contract/figure-path.ts';

const SCOPE_NAMES: Record<string, string> = { gateways: '', windows: 'window ', faults: 'fault ' };
const FAULT_WINDOWS = /^(before|during|after)$/;

export const lowerFirst = (text: string): string => text.replace(/^[A-Z](?![A-Z])/, (first) => first.toLowerCase());

/** Names a figure without saying which group, gateway, window or fault it is of. */
export function nameOfFigure({ declaration, subject = '', statistic }: Figure): string {
  const label = declaration.label.split('*').join(subject);
  if (statistic === 'max') return `Worst ${lowerFirst(label)}`;
  return `${label} ${statistic.replace('.', ' ').replace('p999', 'p99.9')}`.trimEnd();
}

export function nameWithScope(figure: Figure): string {
  const { section, owner } = figure;
  if (section === 'windows' && FAULT_WINDOWS.test(owner ?? '')) return `${nameOfFigure(figure)} ${owner} faults`;
  const scopes = [
    ...(owner === undefined ? [] : [`${SCOPE_NAMES[section] ?? 'group '}${owner}`]),
    ...(section === 'undisturbed' ? ['undisturbed'] : []),
  ];
  return nameOfFigure(figure) + (scopes.length > 0 ? ` (${scopes.join(', ')})` : '');
}
