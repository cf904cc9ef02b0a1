/** The metrics that figures declare. */

import type { Declaration } from '../../contract/figure-declaration.ts';
import { declarationsIn, FIGURES, VIEWER_FIGURES } from '../../contract/figures.ts';
import type { Judgement, Measurements } from '../../contract/result.ts';
import type { Scope } from '../../loadgen/tally/scope.ts';
import type { Series } from '../../loadgen/tally/tally.ts';
import type { Behind } from '../../loadgen/worker/messages.ts';
import { appliesToRun, readPath } from '../../reports/figures.ts';
import type { Family, Labels } from './family.ts';

/** A run at the moment of a scrape. */
export interface RunView {
  readonly scenarioName: string;
  readonly isFinal: boolean;
  readonly figures: Measurements;
  readonly judgement: Judgement;
  readonly connected: number;
  /** What each component, and the generator, used in the last second. One that was not read then is left out. */
  readonly usage: readonly (readonly [component: string, use: { cpu: number; memoryBytes: number }])[];
  readonly behind: readonly (readonly [group: string, behind: Behind])[];
  readonly all: Scope;
  readonly groups: ReadonlyMap<string, Scope>;
  readonly gateways: ReadonlyMap<string, Scope>;
}

type Split = 'group' | 'gateway';

/** One figure of a metric, with the label that tells it from the metric's other figures. */
interface Member {
  readonly path: string;
  readonly declaration: Declaration;
  readonly labels: Labels;
}

/** One series of a metric. `subject` is what a `*` in the figure's path stands for. */
interface Source {
  readonly labels: Labels;
  readonly value: unknown;
  readonly scope: Scope | undefined;
  readonly subject?: string;
}

/** A figure of viewers has a series for each group or gateway, and one with a `*` for each tag, request, check or fault. */
function sourcesOf(view: RunView, { path, labels }: Member, split: Split): Source[] {
  if (path in VIEWER_FIGURES) {
    return Object.entries(view.figures[`${split}s`]).map(([name, figures]) => ({
      labels: { [split]: name, ...labels },
      value: readPath(figures, path),
      scope: view[`${split}s`].get(name),
    }));
  }
  const [section = '', rest] = path.split('.*.');
  const found = readPath(view.figures, section);
  if (rest === undefined) return [{ labels, value: found, scope: view.all }];
  return Object.entries(found ?? {}).map(([subject, figures]) => ({
    labels: { [section.replace(/s$/, '')]: subject, ...labels },
    value: readPath(figures, rest),
    scope: view.all,
    subject,
  }));
}

function helpOf({ declaration: { definition, atEnd }, labels }: Member): string {
  const lead = Object.values(labels).map((value) => `"${value}": `);
  return `${lead}${definition}${atEnd === 'only' ? ' Absent until the run has finished.' : ''}`;
}

function familyOf(name: string, members: readonly Member[], split: Split): Family<RunView> {
  const help = members.map(helpOf).join(' ');
  const sources = (view: RunView): (Source & Declaration)[] =>
    members
      .filter(({ declaration }) => appliesToRun(view.figures, declaration))
      .filter(({ declaration }) => view.isFinal || declaration.atEnd !== 'only')
      .flatMap((member) => sourcesOf(view, member, split).map((source) => ({ ...member.declaration, ...source })));
  if (members.some(({ declaration }) => declaration.kind === 'latency')) {
    return {
      type: 'histogram',
      name,
      help,
      read: (view) =>
        sources(view).map(({ labels, scope, series = '', subject }) => [
          labels,
          scope?.histogramsOf(series.split('*').join(subject) as Series)?.measured,
        ]),
    };
  }
  return {
    type: name.endsWith('_total') ? 'counter' : 'gauge',
    name,
    help,
    read: (view) =>
      sources(view).map(({ labels, value, unit }) => [
        labels,
        typeof value === 'number' ? value / (unit === 'ms' ? 1000 : 1) : null,
      ]),
  };
}

/** Figures of viewers are split by group, or by gateway under a name that begins with `gateway_`. */
export function figureFamilies(split: Split): Family<RunView>[] {
  const byName = new Map<string, Member[]>();
  for (const [path, declaration] of declarationsIn(FIGURES)) {
    if (declaration.metric === undefined) continue;
    const [metric = '', label, value = ''] = declaration.metric.split(/[{="}]+/);
    const name = split === 'group' ? metric : `${split}_${metric}`;
    byName.set(name, [...(byName.get(name) ?? []), { path, declaration, labels: label ? { [label]: value } : {} }]);
  }
  return [...byName].map(([name, members]) => familyOf(name, members, split));
}
