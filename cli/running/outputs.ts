import { mkdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, StartError } from '../../contract/errors.ts';
import type { Result } from '../../contract/result.ts';

const RESULTS_FOLDER = 'grandstand-results';

/** Makes the folder for a command's outputs before the work starts, so that no run ends with nowhere to go. */
export async function prepareOutDir(chosen: string | undefined, name: string): Promise<string> {
  const stamp = new Date().toISOString().replace(/[-:]|\..*/g, '');
  const outDir =
    chosen ?? join(RESULTS_FOLDER, `${name.replace(/[^\p{L}\p{N}_-]+/gu, '-').slice(0, 60)}-${stamp}-${process.pid}`);
  try {
    await mkdir(outDir, { recursive: true });
  } catch (error) {
    throw new StartError(`The output folder cannot be made: ${messageOf(error)}`);
  }
  return outDir;
}

/** A reader sees the old file or the new one, and never a part. */
export async function writeAtomically(file: string, text: string): Promise<void> {
  const draft = `${file}.${process.pid}.tmp`;
  await writeFile(draft, text, { flush: true });
  await rename(draft, file);
}

export async function writeOutputs(outDir: string, result: Result): Promise<void> {
  await writeAtomically(join(outDir, 'result.json'), `${JSON.stringify(result, null, 2)}\n`);
}
