import { EXIT_CODES } from '../../contract/errors.ts';
import { terminalSummary } from '../../reports/terminal-summary.ts';
import { prepareOutDir, writeOutputs } from '../running/outputs.ts';
import { showProgress } from '../running/progress.ts';
import { runScenario } from '../running/run-scenario.ts';
import { loadScenario, type Overrides } from '../scenario-file/load.ts';
import { interruptSignal } from './interrupts.ts';

export interface RunFlags extends Overrides {
  readonly out?: string;
  readonly flaw?: string;
}

export async function run(nameOrFile: string, flags: RunFlags): Promise<number> {
  const loaded = await loadScenario(nameOrFile, flags);
  const outDir = await prepareOutDir(flags.out, loaded.shown.name);
  const signal = interruptSignal();
  try {
    const result = await runScenario(loaded, { outDir, flaw: flags.flaw, signal, watchers: [showProgress] });
    await writeOutputs(outDir, result);
    console.log(`\n${terminalSummary(result)}\n\nSaved in ${outDir}`);
    return result.run.interrupted ? EXIT_CODES.interrupted : EXIT_CODES[result.verdict];
  } catch (error) {
    if (!signal.aborted) throw error;
    console.error('Interrupted before the load began.');
    return EXIT_CODES.interrupted;
  }
}
