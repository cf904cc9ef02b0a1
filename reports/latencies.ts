import type { Declaration } from '../contract/figure-declaration.ts';
import { declarationsIn, FIGURES } from '../contract/figures.ts';
import type { Latency, Result } from '../contract/result.ts';
import { appliesToRun, readPath } from './figures.ts';

export interface NamedLatency {
  readonly path: string;
  readonly label: string;
  readonly declaration: Declaration;
  readonly latency: Latency;
}

/** The latencies of the whole run, with the delivery age of each of the first `maxTags` tags after that of all events. */
export function latenciesOf(result: Result, maxTags = Infinity): NamedLatency[] {
  const ofTag = FIGURES['tags.*.deliveryAge'];
  const tagged = Object.entries(result.tags).map(([tag, { deliveryAge }]) => ({
    path: `tags.${tag}.deliveryAge`,
    label: ofTag.label.split('*').join(tag),
    declaration: ofTag,
    latency: deliveryAge,
  }));
  return declarationsIn(FIGURES)
    .filter(([path, { kind }]) => kind === 'latency' && !path.includes('*'))
    .flatMap(([path, declaration]) => [
      { path, label: declaration.label, declaration, latency: readPath(result, path) as Latency },
      ...(path === 'deliveryAge' ? tagged.slice(0, maxTags) : []),
    ]);
}

/** Whether a latency is budgeted or has something to tell. With nothing lost, `arrivedAge` repeats `deliveryAge`. */
export function isWorthShowing(result: Result, { path, declaration, latency }: NamedLatency): boolean {
  if (result.budgets.some(({ rule }) => rule.startsWith(`${path}.`))) return true;
  if (path === 'arrivedAge') return latency.count > 0 && latency.count !== result.deliveryAge.count;
  return appliesToRun(result, declaration);
}
