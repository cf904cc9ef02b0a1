import { accessSync, constants, readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Scenario } from '../../contract/scenario.ts';
import type { Secrets } from '../secrets/secrets.ts';
import { type KeyPath, type Problem, problemAt } from '../validation/problem.ts';
import { readAccounts, secretsOf } from './accounts-file.ts';
import { valueAt, withValueAt } from './source.ts';

export function isReadableFile(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

const readText = (file: string): string => new TextDecoder().decode(readFileSync(file));

/**
 * Makes the files that a scenario names absolute, and adds the tokens, passwords and private keys in them to `secrets`.
 * `folderOf` gives the folder that each is relative to.
 */
export function resolveNamedFiles(
  written: Scenario,
  fileKeys: readonly KeyPath[],
  folderOf: (path: KeyPath) => string,
  secrets: Secrets,
): { scenario: Scenario; problems: Problem[] } {
  const problems: Problem[] = [];
  let scenario = written;
  for (const path of fileKeys) {
    const name = valueAt(written, path);
    if (typeof name !== 'string') continue;
    const file = resolve(folderOf(path), name);
    scenario = withValueAt(scenario, path, file) as Scenario;
    if (name.includes('-----BEGIN')) problems.push(problemAt(path, 'takes the name of a PEM file, not what is in it'));
    else if (!isReadableFile(file)) problems.push(problemAt(path, `there is no file ${file} that can be read`));
    else if (path.slice(1).join('.') === 'tls.key') secrets.addCredential(readText(file));
    else if (path.join('.') === 'target.accounts') {
      const accounts = readAccounts(file);
      if (typeof accounts === 'string') problems.push(problemAt(path, accounts));
      else for (const secret of secretsOf(accounts)) secrets.addListedToken(secret);
    } else if (path.join('.') === 'target.tokens') {
      const tokens = readText(file).match(/\S(?:.*\S)?/g) ?? [];
      for (const token of tokens) secrets.addListedToken(token);
      if (tokens.length === 0) problems.push(problemAt(path, `${file} has no tokens in it`));
    }
  }
  return { scenario, problems };
}
