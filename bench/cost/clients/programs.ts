import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';

/** Peers are no dependencies of the package, so they live outside the checkout. */
export const PEER_CACHE: string = resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'grandstand-bench');

export function findProgram(name: string): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter), join(PEER_CACHE, 'node_modules/.bin')];
  return folders.map((folder) => resolve(folder, name)).find((path) => existsSync(path));
}

export function versionFrom(program: string, flag: string): string {
  return /\d+\.\d+\.\d+/.exec(execFileSync(program, [flag], { encoding: 'utf8' }))?.[0] ?? 'unknown';
}
