import { Registry } from 'prom-client';
import type { Result } from '../../contract/result.ts';
import type { Scope } from '../../loadgen/tally/scope.ts';
import { judge } from '../../reports/verdict.ts';
import type { LiveRun } from '../live-run.ts';
import { register } from './family.ts';
import type { RunView } from './figure-families.ts';
import { RUN_FAMILIES } from './run-families.ts';

const USAGE_LASTS_MS = 2500;
const LABEL_VALUE = /(?<=[{,]\w+=")(?:[^"\\]|\\.)*/g;

function byName(names: readonly string[], scopes: readonly Scope[]): Map<string, Scope> {
  return new Map(scopes.map((scope, index) => [names[index] ?? '', scope]));
}

function viewOf({ loaded, plan, target, run }: LiveRun, result: Result | undefined): RunView {
  const { totals } = run;
  const groupNames = plan.groups.map(({ name }) => name);
  const figures = result ?? run.measure();
  return {
    scenarioName: loaded.shown.name,
    isFinal: result !== undefined,
    figures,
    judgement: result ?? judge(figures, loaded.scenario.budgets),
    connected: totals.connected,
    usage: [...totals.timeline.latestResources].filter(([, { atMs }]) => !result && run.nowMs - atMs < USAGE_LASTS_MS),
    behind: result ? [] : run.behind.map((behind, group) => [groupNames[group] ?? '', behind]),
    all: totals.all,
    groups: byName(groupNames, totals.groups),
    gateways: byName(target.gatewayNames, totals.gateways),
  };
}

/** A run's metrics, as they are scraped or pushed, less their secrets. */
export class RunPage extends Registry {
  /** Undefined until the target is up. */
  live: LiveRun | undefined;
  /** Once it is set, the page has the final figures. */
  result: Result | undefined;
  #view: RunView | undefined;

  constructor() {
    super();
    for (const family of RUN_FAMILIES) register(this, family, () => this.#view);
  }

  override async metrics(): Promise<string> {
    const { live } = this;
    // The registry reads every collector before it first yields, so one page is of one moment.
    this.#view = live && viewOf(live, this.result);
    return (await super.metrics()).replace(LABEL_VALUE, (value) => live?.loaded.redact(value) ?? value);
  }
}
