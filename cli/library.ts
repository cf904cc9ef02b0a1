/** What `import ... from 'grandstand'` gives. Scenario modules import it in every worker, so the runner loads lazily. */

import type { z } from 'zod';
import type * as protocol from '../contract/protocol.ts';
import type { Result } from '../contract/result.ts';
import type { ProtocolOptions } from '../loadgen/protocols/catalog.ts';
import type { Overrides } from '../runner/scenario-file/load.ts';
import type { ownScenarioSchema } from '../runner/targets/own-scenario.ts';
import type { stackScenarioSchema } from '../stack/scenario/stack-scenario.ts';

export type { Audit, Driver, DriverHost, Turn, ViewerTurn } from '../contract/driver.ts';
export { SaveError, StartError, UsageError } from '../contract/errors.ts';
export type { Protocol } from '../contract/protocol.ts';
export type { EventToSend, Send } from '../contract/publish.ts';
export type { Result, Verdict } from '../contract/result.ts';
export type { StepContext, StepFunction } from '../contract/steps.ts';
export type { DecodedEvent, Decoder, StateCheck, TokenSource } from '../contract/viewer.ts';
export { overWebSocket } from '../loadgen/protocols/over-websocket.ts';

export type ProtocolHost = protocol.ProtocolHost<ProtocolOptions>;
export type ProtocolFactory = protocol.ProtocolFactory<ProtocolOptions>;

/** The loader fills in a name before the schema sees the scenario. */
type AsWritten<Schema extends z.ZodType> = Omit<z.input<Schema>, 'name'> & { name?: string };
export type ScenarioInput = AsWritten<typeof ownScenarioSchema> | AsWritten<typeof stackScenarioSchema>;

/** Gives a TypeScript scenario its types. It is validated when it is loaded, as any other scenario is. */
export function defineScenario(scenario: ScenarioInput): ScenarioInput {
  return scenario;
}

export interface RunOptions extends Overrides {
  /** Where the result and the logs go. A new folder in `grandstand-results/` by default. */
  readonly out?: string;
  readonly flaw?: string;
  /** Cuts the run short, with a partial result. */
  readonly signal?: AbortSignal;
}

/**
 * Runs a shipped scenario, a file or a scenario object, saves its outputs and gives its result. A failing verdict is
 * a result like any other. It throws a `UsageError` for a wrong scenario, and a `StartError` if the run cannot start.
 * If the outputs cannot be saved, it throws a `SaveError`, which has the `result`.
 */
export async function run(scenario: string | ScenarioInput, options: RunOptions = {}): Promise<Result> {
  const { loadScenario, resolveScenario } = await import('./scenarios.ts');
  const { withDisposers } = await import('../runner/disposers.ts');
  const { reserveOutDir } = await import('../runner/outputs/out-dir.ts');
  const { clearOutputs, writeOutputs } = await import('../runner/outputs/outputs.ts');
  const { runScenario } = await import('../runner/run-scenario.ts');
  return withDisposers(async (defer) => {
    const openOutDir = await reserveOutDir({ chosen: options.out, clear: clearOutputs }, defer);
    const loaded =
      typeof scenario === 'string'
        ? await loadScenario(scenario, options)
        : await resolveScenario(scenario, { baseDir: process.cwd(), overrides: options });
    const outDir = await openOutDir(loaded.shown.name);
    const result = await runScenario(loaded, { outDir, flaw: options.flaw, signal: options.signal });
    await writeOutputs(outDir, result);
    return result;
  });
}
