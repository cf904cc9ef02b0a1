import { readFile, stat } from 'node:fs/promises';
import { messageOf, UsageError } from '../../contract/errors.ts';
import { formatBytes } from '../../contract/format.ts';
import type { Result } from '../../contract/result.ts';
import { printable } from '../../reports/markup.ts';
import { parseResult } from '../../reports/read-result.ts';

const MAX_RESULT_BYTES = 256e6;

/** Throws a `UsageError` that names the file and says why it cannot be used. */
export async function readSavedFile<Saved>(file: string, name: string, parse: (text: string) => Saved): Promise<Saved> {
  try {
    const stats = await stat(file);
    if (stats.isDirectory()) throw new Error(`it is a folder. Name the ${name} in it.`);
    if (stats.size > MAX_RESULT_BYTES)
      throw new Error(`it is ${formatBytes(stats.size)}, and the limit is ${formatBytes(MAX_RESULT_BYTES)}`);
    return parse(new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file)));
  } catch (error) {
    throw new UsageError(printable(`${file} cannot be used: ${messageOf(error)}`));
  }
}

export const readResultFile = (file: string): Promise<Result> => readSavedFile(file, 'result.json', parseResult);
