import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseRule } from '../../contract/budget-rule.ts';
import { messageOf } from '../../contract/errors.ts';
import { formatMs } from '../../contract/format.ts';
import type { Result } from '../../contract/result.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { counted } from '../../reports/headline.ts';
import { printable } from '../../reports/markup.ts';
import type { PartStarter, RunnableScenario } from '../../runner/live-run.ts';
import { audienceOf } from '../../runner/machine/sizing.ts';
import { writeOutputs } from '../../runner/outputs/outputs.ts';
import { runScenario } from '../../runner/run-scenario.ts';
import type { TargetKind } from '../../runner/targets/target.ts';
import type { Capacity, Trial } from '../capacity-schema.ts';
import { formatJoinRate, TRIAL_NAMES } from '../report/findings.ts';
import { calibrate } from '../search/calibrate.ts';
import { peakJoinRate, type Reshape } from '../search/trial-shapes.ts';
import { type TrialRun, withTargetOf } from '../search/usage.ts';
import { saveCapacity } from './capacity-file.ts';
import { wavesOf } from './waves.ts';

export interface TrialSetup {
  readonly loaded: RunnableScenario;
  readonly outDir: string;
  readonly coolDownMs: number;
  readonly signal: AbortSignal;
  readonly watchers: readonly PartStarter[];
}

const CLOSE_SHARE = 0.8;

/** What a search has found is in memory, so it goes on to its answer when a file cannot be saved. */
const warn = (error: unknown): void => console.error(messageOf(error));

function isClose({ verdict, budgets }: Result): boolean {
  const isNear = ({ rule, value, verdict }: Result['budgets'][number]): boolean => {
    const { unit, operator, limit } = parseRule(rule);
    return verdict !== null && unit === 'ms' && operator.startsWith('<') && (value ?? 0) >= CLOSE_SHARE * limit;
  };
  return verdict === 'pass' && budgets.some(isNear);
}

/** Runs trials one after another, and keeps `capacity.json` up to date with them. */
export class TrialRunner {
  readonly capacity: Capacity;
  readonly scenario: Scenario;
  readonly kind: TargetKind;
  readonly #setup: TrialSetup;
  readonly #runs: TrialRun[] = [];

  constructor(setup: TrialSetup, capacity: Capacity) {
    this.capacity = capacity;
    this.scenario = setup.loaded.scenario;
    this.kind = setup.loaded.kind;
    this.#setup = setup;
  }

  /** Throws once the search is interrupted: a trial that was cut short says nothing. */
  async run(kind: Trial['kind'], reshape: Reshape): Promise<Trial> {
    const { loaded, outDir, coolDownMs, signal, watchers } = this.#setup;
    const { capacity } = this;
    if (this.#runs.length > 0) await sleep(coolDownMs, undefined, { signal });
    signal.throwIfAborted();
    const scenario = reshape(loaded.scenario);
    const shown = reshape(loaded.shown as unknown as Scenario) as unknown as Result['scenario'];
    const rate = peakJoinRate(scenario, await wavesOf({ scenario, kind: this.kind }));
    const planned = {
      kind,
      viewers: audienceOf(scenario),
      joinsPerSecond: rate < Infinity ? Number(rate.toPrecision(6)) : null,
      durationMs: scenario.duration,
      folder: `trials/${String(this.#runs.length + 1).padStart(2, '0')}-${kind}`,
    };
    console.log(
      `Trial ${this.#runs.length + 1}, ${TRIAL_NAMES[kind].toLowerCase()}: ${counted(planned.viewers, 'viewer')}, joins ${formatJoinRate(planned.joinsPerSecond)}, for ${formatMs(scenario.duration)}`,
    );
    const trialDir = join(outDir, planned.folder);
    const result = await runScenario({ ...loaded, scenario, shown }, { outDir: trialDir, signal, watchers });
    await writeOutputs(trialDir, result).catch(warn);
    signal.throwIfAborted();

    const { verdict, reasons, deliveryAge, joinTime } = result;
    const trial: Trial = {
      ...planned,
      verdict,
      close: isClose(result),
      missed: result.budgets
        .filter((budget) => budget.verdict === verdict && verdict !== 'pass')
        .map(({ rule }) => rule),
      reasons,
      ageP50Ms: deliveryAge.p50,
      ageP99Ms: deliveryAge.p99,
      joinP99Ms: joinTime.p99,
    };
    const { components } = capacity.conditions;
    this.#runs.push({ trial, result: components ? withTargetOf(components, result) : result });
    capacity.trials.push(trial);
    capacity.calibration = calibrate(this.#runs, capacity.conditions.gateways);
    capacity.versions = result.versions;
    const figures = `p99 age ${formatMs(trial.ageP99Ms)}, p99 join ${formatMs(trial.joinP99Ms)}`;
    console.log(printable(`  ${verdict}${trial.close ? ', but close' : ''}: ${reasons[0] ?? figures}`));
    return trial;
  }

  save(): Promise<void> {
    return saveCapacity(this.#setup.outDir, this.capacity).catch(warn);
  }
}
