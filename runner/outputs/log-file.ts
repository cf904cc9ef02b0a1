import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../../contract/errors.ts';

/**
 * Appends lines to a file, without their secrets. A log that cannot be written, as on a full disk, must not end the
 * run, so that is said once and the line is dropped.
 */
export function logTo(file: string, redact: (text: string) => string): (line: string) => void {
  let hasFailed = false;
  return (line) => {
    try {
      mkdirSync(dirname(file), { recursive: true });
      appendFileSync(file, `${redact(line)}\n`);
    } catch (error) {
      if (!hasFailed) console.error(redact(`${file} will have lines missing: ${messageOf(error)}`));
      hasFailed = true;
    }
  };
}
