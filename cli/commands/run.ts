import { join } from 'node:path';
import { EXIT_CODES } from '../../contract/errors.ts';
import type { Result } from '../../contract/result.ts';
import { terminalSummary } from '../../reports/terminal-summary.ts';
import { type Defer, withDisposers } from '../../runner/disposers.ts';
import type { LiveRun, PartStarter } from '../../runner/live-run.ts';
import { readPushAddress } from '../../runner/metrics/push-address.ts';
import { reserveOutDir } from '../../runner/outputs/out-dir.ts';
import { saveAndShow, writeOutputs } from '../../runner/outputs/outputs.ts';
import { showProgress } from '../../runner/outputs/progress.ts';
import type { Profiler } from '../../runner/profiling/profiler.ts';
import { runScenario } from '../../runner/run-scenario.ts';
import type { LoadedScenario } from '../../runner/scenario-file/load.ts';
import { loadScenario } from '../scenarios.ts';
import { interruptSignal } from './interrupts.ts';
import { outDirOfRun } from './out-dirs.ts';
import { repeatCommand } from './repeat-command.ts';
import {
  metricsAddressOf,
  profilerFromFlags,
  type RunFlags,
  withFittedViewers,
  workersFromFlags,
} from './run-flags.ts';
import { shrinkerFromFlags } from './run-shrink.ts';

/** Chaos is drawn from the seed, so a failure is only of use together with the command that brings it back. */
function sayHowToRepeat(nameOrFile: string, flags: RunFlags, { scenario, redact }: LoadedScenario): void {
  if (scenario.chaos === undefined) return;
  console.log(`To repeat this run: ${repeatCommand(nameOrFile, { ...flags, seed: String(scenario.seed) }, redact)}`);
}

async function save(result: Result, outDir: string, profiler: Profiler | undefined): Promise<void> {
  // Drawing a profile takes a while, and the result must not be lost if that is cut short.
  await writeOutputs(outDir, result);
  const profile = await profiler?.save(outDir);
  if (!profile) return;
  await writeOutputs(outDir, { ...result, run: { ...result.run, profile } });
  console.log(`The profile is ${join(outDir, profile.file)}`);
}

export const run = (nameOrFile: string, flags: RunFlags): Promise<number> =>
  withDisposers((defer) => runAndSave(nameOrFile, flags, defer));

async function runAndSave(nameOrFile: string, typed: RunFlags, defer: Defer): Promise<number> {
  const openOutDir = await reserveOutDir(outDirOfRun(typed), defer);
  const flags = await withFittedViewers(nameOrFile, typed);
  const loaded = await loadScenario(nameOrFile, flags);
  const shrinker = shrinkerFromFlags(nameOrFile, flags, loaded);
  const metricsAt = metricsAddressOf(flags);
  const pushTo = flags.pushgateway === undefined ? undefined : readPushAddress(flags.pushgateway);
  const profiler = profilerFromFlags(flags, loaded.scenario, defer);
  const signal = interruptSignal();
  const workers = await workersFromFlags(flags, signal);
  const outDir = await openOutDir(loaded.shown.name);
  // prom-client is loaded only for a run that asks for it.
  const metrics =
    metricsAt &&
    (await (await import('../../runner/metrics/run-metrics.ts')).serveRunMetrics(metricsAt, outDir, defer));
  const pusher = pushTo && (await import('../../runner/metrics/pushing.ts')).pushRunMetrics(pushTo);
  if (pusher) defer(pusher.finish);
  sayHowToRepeat(nameOrFile, flags, loaded);
  let live: LiveRun | undefined;
  const progress: PartStarter = (started) => {
    live = started;
    return showProgress(started);
  };
  const watchers = [progress, metrics?.watcher, pusher?.watcher, profiler?.watcher].filter(
    (watcher) => watcher !== undefined,
  );
  const instrument = profiler?.instrument;
  let result: Result;
  try {
    result = await runScenario(loaded, { outDir, flaw: flags.flaw, signal, instrument, workers, watchers });
  } catch (error) {
    if (!signal.aborted || live?.run.startEpochMs !== undefined) throw error;
    console.error('Interrupted before the load began.');
    return EXIT_CODES.interrupted;
  }
  await saveAndShow(
    outDir,
    () => save(result, outDir, profiler),
    () => `\n${terminalSummary(result)}`,
  );
  sayHowToRepeat(nameOrFile, flags, loaded);
  await pusher?.finish();
  await metrics?.linger(signal);
  await shrinker?.(result, { outDir, signal, workers });
  return result.run.interrupted ? EXIT_CODES.interrupted : EXIT_CODES[result.verdict];
}
