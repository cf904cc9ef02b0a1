import { join } from 'node:path';
import type { DeclaredParts } from '../../contract/component-schema.ts';
import { messageOf, UsageError } from '../../contract/errors.ts';
import type { FaultSpec } from '../../contract/fault-schema.ts';
import type { Result } from '../../contract/result.ts';
import { componentsNamed } from '../../faults/component.ts';
import { componentsIn } from '../components/declared-parts.ts';
import { audienceOf } from '../machine/sizing.ts';
import { setAside } from '../outputs/out-dir.ts';
import { saveDocuments, writeOutputs } from '../outputs/outputs.ts';
import { type RunOptions, runScenario } from '../run-scenario.ts';
import type { LoadedScenario } from '../scenario-file/load.ts';
import { faultsToShrink, type Recipe } from './recipe.ts';
import { failsTheSameWay } from './same-failure.ts';
import { type Candidate, type Findings, search } from './search.ts';
import { candidateWords, findingsWords, outcomeWords } from './shrink-words.ts';
import { shrunkText } from './shrunk-file.ts';

export const SHRUNK_FILE = 'shrunk.yaml';
const TRIES_FOLDER = 'shrink-tries';

export interface ShrinkOptions extends Pick<RunOptions, 'outDir' | 'signal' | 'workers'> {
  /** How the run that failed was asked for. */
  readonly origin: Omit<Recipe, 'faults'>;
  readonly tries: number;
  load(recipe: Recipe): Promise<LoadedScenario>;
  say(line: string): void;
}

/** Why the next try could not be trusted, or should not be made. */
function whyStop({ run, faults, scenario }: Result): string | undefined {
  if (run.interrupted) return 'it was interrupted';
  const specs = scenario.faults as FaultSpec[];
  // The run starts its own components anew for each try, but nothing mends one that is driven by commands.
  const { components = {} } = scenario as DeclaredParts;
  const commanded = componentsIn({ components }).filter(({ declared }) => declared.run === undefined);
  const isOnCommanded = (spec: FaultSpec): boolean =>
    [spec.kill, spec.pause, spec.rollingRestart]
      .flat()
      .some((word) => componentsNamed(commanded, String(word)).length > 0);
  const mayLast = (spec: FaultSpec | undefined): boolean =>
    spec === undefined ? commanded.length > 0 : spec.undo !== undefined || isOnCommanded(spec);
  const broken = faults.find(({ error }, index) => error !== null && mayLast(specs[index]));
  return broken && `"${broken.name}" went wrong, and may have left the system broken`;
}

/** Why a run gives nothing to shrink, if it does not. */
export function whyNotShrunk(result: Result): string | undefined {
  const isMissed = result.budgets.some(({ verdict }) => verdict === 'fail');
  return whyStop(result) ?? (isMissed ? undefined : 'it missed no budget');
}

export async function clearShrunk(outDir: string): Promise<void> {
  for (const name of [SHRUNK_FILE, TRIES_FOLDER]) await setAside(join(outDir, name));
}

/** Runs smaller and smaller versions of a scenario that failed. The smallest so far is saved before each try. */
export async function shrink(loaded: LoadedScenario, original: Result, options: ShrinkOptions): Promise<void> {
  const { origin, outDir, signal, workers, say } = options;
  const faults = faultsToShrink(loaded);
  const start: Candidate = { faults, viewers: audienceOf(loaded.scenario) };
  const records = new Map(faults.map(({ number }, index) => [number, original.faults[index]]));

  function recipeOf(candidate: Candidate): Recipe {
    const viewers = candidate.viewers === start.viewers ? origin.overrides.viewers : String(candidate.viewers);
    return {
      ...origin,
      overrides: { ...origin.overrides, seed: String(loaded.scenario.seed), viewers },
      faults: candidate.faults,
    };
  }

  async function save(findings: Findings): Promise<string[]> {
    const notes = findingsWords(findings, start, original, records);
    await saveDocuments(
      outDir,
      { [SHRUNK_FILE]: (recipe: Recipe) => shrunkText(recipe, loaded, outDir, notes) },
      recipeOf(findings.best),
    );
    return notes;
  }

  /** Throws if the search must stop. */
  async function attempt(candidate: Candidate, folder: string): Promise<{ isSame: boolean; words: string }> {
    if (signal?.aborted) throw new Error('it was interrupted');
    try {
      const result = await runScenario(await options.load(recipeOf(candidate)), { outDir: folder, signal, workers });
      await writeOutputs(folder, result);
      const why = whyStop(result);
      if (why !== undefined) throw new Error(why);
      const isSame = failsTheSameWay(original, result);
      return { isSame, words: outcomeWords(result, isSame) };
    } catch (error) {
      // A scenario can be wrong at a smaller size, as when a group is left with fewer viewers than it needs.
      if (error instanceof UsageError) return { isSame: false, words: `cannot be run: ${error.message}` };
      throw signal?.aborted ? new Error('it was interrupted') : error;
    }
  }

  await clearShrunk(outDir);
  const steps = search(start, { tries: options.tries, leastViewers: loaded.scenario.viewers.length });
  let step = steps.next();
  while (!step.done) {
    const { candidate, isRepeat, soFar } = step.value;
    const number = soFar.tries + 1;
    await save(soFar);
    try {
      const { isSame, words } = await attempt(candidate, join(outDir, TRIES_FOLDER, String(number)));
      say(`Try ${number}, ${isRepeat ? 'the smallest again' : candidateWords(candidate, records)}: ${words}.`);
      step = steps.next(isSame);
    } catch (error) {
      say(`The search stopped at try ${number}: ${messageOf(error)}`);
      step = { done: true, value: soFar };
    }
  }
  for (const line of ['', ...(await save(step.value))]) say(line);
}
