import { join } from 'node:path';
import { messageOf, UsageError } from '../../contract/errors.ts';
import { formatMs, shellWord } from '../../contract/format.ts';
import { count } from '../../contract/quantity-schemas.ts';
import type { Result } from '../../contract/result.ts';
import { isShippedName, type LoadedScenario, readRecipe } from '../../runner/scenario-file/load.ts';
import { clearShrunk, SHRUNK_FILE, type ShrinkOptions, shrink, whyNotShrunk } from '../../runner/shrink/shrink.ts';
import { TARGET_KINDS } from '../scenarios.ts';
import { readFlag } from './flags.ts';
import type { RunFlags } from './run-flags.ts';

const USUAL_TRIES = '20';

type Shrinker = (result: Result, run: Pick<ShrinkOptions, 'outDir' | 'signal' | 'workers'>) => Promise<void>;

/** Checks `--shrink` before the run, and gives what is to be done after it. That never throws, so the exit code stays. */
export function shrinkerFromFlags(nameOrFile: string, flags: RunFlags, loaded: LoadedScenario): Shrinker | undefined {
  if (!flags.shrink) {
    if (flags.shrinkTries !== undefined) throw new UsageError('--shrink-tries needs --shrink.');
    return undefined;
  }
  const tries = readFlag('--shrink-tries', flags.shrinkTries ?? USUAL_TRIES, count);
  const { scenario, recipe, file } = loaded;
  if (scenario.faults.length === 0 && scenario.chaos === undefined)
    throw new UsageError('--shrink needs a scenario with faults or chaos.');
  const { seed, viewers, duration, set } = flags;
  const origin = {
    from: recipe?.from ?? (isShippedName(nameOrFile, file) ? nameOrFile : file),
    overrides: recipe?.overrides ?? { seed, viewers, duration, set },
    flaw: flags.flaw ?? recipe?.flaw,
  };
  return async (result, run) => {
    try {
      // What an earlier search found must not pass for this one's, but it may be the very scenario that was run.
      if (recipe === undefined) await clearShrunk(run.outDir);
      const why = whyNotShrunk(result);
      if (why !== undefined) return console.log(`\nThe run is not shrunk, since ${why}.`);
      console.log(
        `\nShrinking in at most ${tries} ${tries === 1 ? 'try' : 'tries'} of about ${formatMs(result.run.elapsed)} each. Ctrl-C keeps the smallest so far.`,
      );
      const load: ShrinkOptions['load'] = (smaller) => readRecipe(smaller, TARGET_KINDS);
      await shrink(loaded, result, { ...run, origin, tries, load, say: console.log });
      console.log(`To run it: grandstand run ${shellWord(join(run.outDir, SHRUNK_FILE))}`);
    } catch (error) {
      console.error(messageOf(error));
    }
  };
}
