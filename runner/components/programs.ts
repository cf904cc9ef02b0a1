import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, dirname, resolve } from 'node:path';
import type { DeclaredComponent, DeclaredParts } from '../../contract/component-schema.ts';
import { UsageError } from '../../contract/errors.ts';
import { placeholdersIn } from '../../loadgen/template.ts';
import { componentsIn, DRIVING_KEYS } from './declared-parts.ts';

/** The folder that a component's commands run in. `file` is the scenario's. */
export const folderOf = ({ cwd = '.' }: DeclaredComponent, file: string | undefined): string =>
  resolve(file === undefined ? '.' : dirname(file), cwd);

function isUsable(path: string, test: 'isFile' | 'isDirectory'): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path)[test]();
  } catch {
    return false;
  }
}

/** Throws if a command could not be run. A `start` that fails only after its `kill` would leave the system broken. */
export function requirePrograms(parts: DeclaredParts, file: string | undefined): void {
  const problems = componentsIn(parts).flatMap(({ name, declared }) => {
    const cwd = folderOf(declared, file);
    const isKnown = (text: string): boolean => placeholdersIn(text).length === 0;
    if (!isKnown(cwd)) return [];
    if (!isUsable(cwd, 'isDirectory')) return `components.${name}.cwd: there is no folder ${cwd}`;
    const searched = (declared.env?.PATH ?? process.env.PATH ?? '/usr/bin:/bin').split(delimiter);
    return (['run', ...DRIVING_KEYS] as const).flatMap((key) => {
      const [program] = declared[key] ?? [];
      if (program === undefined || !isKnown(program)) return [];
      const isPath = program.includes('/');
      if ((isPath ? ['.'] : searched).some((folder) => isUsable(resolve(cwd, folder, program), 'isFile'))) return [];
      const advice = /\s/.test(program) ? '. No shell reads it, so make each word an item of the list' : '';
      return `components.${name}.${key}: there is no program "${program}" ${isPath ? `to run from ${cwd}` : 'on the PATH'}${advice}`;
    });
  });
  if (problems.length > 0) throw new UsageError(problems.join('\n'));
}
