import { basename, dirname } from 'node:path';
import { clearPlan, clearSearch } from '../../capacity/planning/capacity-file.ts';
import { messageOf } from '../../contract/errors.ts';
import { withDisposers } from '../../runner/disposers.ts';
import { clearComparison } from '../../runner/outputs/comparison-files.ts';
import { type OutDirRequest, reserveOutDir } from '../../runner/outputs/out-dir.ts';
import { clearOutputs, clearReports } from '../../runner/outputs/outputs.ts';

interface OutFlags {
  readonly out?: string | undefined;
  readonly calibration?: string | undefined;
}

export const outDirOfRun = ({ out }: OutFlags): OutDirRequest => ({ chosen: out, clear: clearOutputs });

export const outDirOfCompare = ({ out }: OutFlags): OutDirRequest => ({ chosen: out, clear: clearComparison });

export const outDirOfCapacity = ({ out, calibration }: OutFlags): OutDirRequest => ({
  chosen: out,
  clear: calibration === undefined ? clearSearch : clearPlan,
  input: calibration,
});

export const outDirOfReport = ({ out }: OutFlags, file: string): OutDirRequest => ({
  chosen: out ?? dirname(file),
  clear: clearReports,
  input: file,
});

const OUT_DIRS: Readonly<Record<string, (flags: OutFlags, words: readonly string[]) => OutDirRequest>> = {
  run: outDirOfRun,
  simulate: outDirOfRun,
  compare: outDirOfCompare,
  // The mistyped flag may be --calibration itself.
  capacity: ({ out, calibration }, words) =>
    outDirOfCapacity({ out, calibration: calibration ?? words.find((word) => basename(word) === 'capacity.json') }),
  report: (flags, [file = '']) => outDirOfReport(flags, file),
};

/** A command line that is refused leaves no earlier pass in its `--out` either. `words` are those that are no flag. */
export async function clearAfterRefusal(command: string, flags: OutFlags, words: readonly string[]): Promise<void> {
  const request = OUT_DIRS[command]?.(flags, words);
  if (request === undefined || flags.out === undefined) return;
  await withDisposers((defer) => reserveOutDir(request, defer)).catch((error) => console.error(messageOf(error)));
}
