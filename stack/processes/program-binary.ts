import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, StartError } from '../../contract/errors.ts';

export const STEP_TIMEOUT_MS = 180_000;

export interface Program {
  readonly name: string;
  readonly homebrewFormula: string;
  readonly oldest: { readonly major: number; readonly minor: number };
}

/** Somewhere to get a program from, with no root. */
export interface ProgramSource {
  readonly name: string;
  /** Downloads it into an empty folder, checks it, and gives its path. Any libraries go in `librariesOf` that path. */
  unpack(workDir: string): Promise<string>;
}

export interface Binary {
  readonly path: string;
  readonly version: string;
}

export interface ProgramSearch {
  readonly folders: readonly string[];
  readonly cacheDir: string;
  /** Tried in order, when no folder has it. */
  readonly sources: readonly ProgramSource[];
  /** Told before each download, which can take some seconds. */
  announce(line: string): void;
}

export const librariesOf = (path: string): string => `${path}-libraries`;

/** Lets a program find the shared libraries that were unpacked with it, if any were. */
export function environmentFor(path: string): NodeJS.ProcessEnv {
  return existsSync(librariesOf(path)) ? { ...process.env, LD_LIBRARY_PATH: librariesOf(path) } : process.env;
}

export async function runStep(cwd: string, command: string, args: string[]): Promise<void> {
  await promisify(execFile)(command, args, { cwd, timeout: STEP_TIMEOUT_MS });
}

export function defaultSearch(sources: readonly ProgramSource[]): ProgramSearch {
  const userCache = join(homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache');
  return {
    // Debian installs nats-server in a folder that is on root's PATH alone.
    folders: [...(process.env.PATH ?? '').split(delimiter).filter(Boolean), '/usr/sbin'],
    cacheDir: resolve(process.env.XDG_CACHE_HOME || userCache, 'grandstand'),
    sources,
    announce: (line) => console.error(line),
  };
}

export function installCommand({ name, homebrewFormula }: Program, platform: string): string {
  return platform === 'darwin' ? `brew install ${homebrewFormula}` : `sudo apt-get install ${name}`;
}

/** Finds a build that runs here, and otherwise puts one in the user's cache folder. Needs no root. */
export async function findProgram(program: Program, search: ProgramSearch): Promise<Binary> {
  const { oldest } = program;
  for (const folder of [...search.folders, search.cacheDir]) {
    const found = await inspect(program, resolve(folder, program.name)).catch(() => undefined);
    if (found) return found;
  }
  const failures: string[] = [];
  for (const source of search.sources) {
    search.announce(`${program.name} is not installed. Getting it from ${source.name}, into ${search.cacheDir}`);
    try {
      return await obtain(program, source, search.cacheDir);
    } catch (error) {
      failures.push(`  ${source.name}: ${messageOf(error).trim().split('\n').at(-1)}`);
    }
  }
  throw new StartError(
    [
      `The bundled system needs ${program.name} ${oldest.major}.${oldest.minor} or later on PATH, and could not get it.`,
      ...failures,
      `Install it with: ${installCommand(program, process.platform)}`,
    ].join('\n'),
  );
}

/** The program gets its name by a rename, so another run sees all of it or nothing. */
async function obtain(program: Program, source: ProgramSource, cacheDir: string): Promise<Binary> {
  await mkdir(cacheDir, { recursive: true });
  const workDir = await mkdtemp(join(cacheDir, 'download-'));
  try {
    const unpacked = await inspect(program, await source.unpack(workDir));
    const path = join(cacheDir, program.name);
    // This fails if there are none, or if another run has put the same ones there.
    await rename(librariesOf(unpacked.path), librariesOf(path)).catch(() => undefined);
    await rename(unpacked.path, path);
    return { path, version: unpacked.version };
  } finally {
    await rm(workDir, { recursive: true, force: true });
  }
}

async function inspect({ oldest }: Program, path: string): Promise<Binary> {
  const { stdout } = await promisify(execFile)(path, ['--version'], { timeout: 30_000, env: environmentFor(path) });
  const [version, major, minor] = /(\d+)\.(\d+)\.\S+/.exec(stdout) ?? [];
  const isRecent = Number(major) > oldest.major || (Number(major) === oldest.major && Number(minor) >= oldest.minor);
  if (version === undefined || !isRecent) throw new Error(`its version is ${version ?? 'unknown'}`);
  return { path, version };
}
