import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, StartError } from '../../contract/errors.ts';
import { aptPackage, makersRelease, type NatsSource } from './nats-sources.ts';

const PROGRAM = 'nats-server';
const OLDEST = { major: 2, minor: 9 } as const;

export interface NatsBinary {
  readonly path: string;
  readonly version: string;
}

export interface NatsSearch {
  readonly folders: readonly string[];
  readonly cacheDir: string;
  /** Tried in order, when no folder has it. */
  readonly sources: readonly NatsSource[];
  /** Told before each download, which can take some seconds. */
  announce(line: string): void;
}

function usualSearch(): NatsSearch {
  const userCache = join(homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache');
  return {
    // Debian installs it in a folder that is on root's PATH alone.
    folders: [...(process.env.PATH ?? '').split(delimiter).filter(Boolean), '/usr/sbin'],
    cacheDir: resolve(process.env.XDG_CACHE_HOME || userCache, 'grandstand'),
    sources: process.platform === 'linux' ? [aptPackage, makersRelease()] : [makersRelease()],
    announce: (line) => console.error(line),
  };
}

/** Finds a nats-server that runs here, and otherwise puts one in the user's cache folder. Needs no root. */
export async function findNatsServer(search: NatsSearch = usualSearch()): Promise<NatsBinary> {
  for (const folder of [...search.folders, search.cacheDir]) {
    const found = await inspect(resolve(folder, PROGRAM)).catch(() => undefined);
    if (found) return found;
  }
  const failures: string[] = [];
  for (const source of search.sources) {
    search.announce(`${PROGRAM} is not installed. Getting it from ${source.name}, into ${search.cacheDir}`);
    try {
      return await obtain(source, search.cacheDir);
    } catch (error) {
      failures.push(`  ${source.name}: ${messageOf(error).trim().split('\n').at(-1)}`);
    }
  }
  const command = process.platform === 'darwin' ? `brew install ${PROGRAM}` : `sudo apt-get install ${PROGRAM}`;
  throw new StartError(
    [
      `The bundled system needs ${PROGRAM} ${OLDEST.major}.${OLDEST.minor} or later on PATH, and could not get it.`,
      ...failures,
      `Install it with: ${command}`,
    ].join('\n'),
  );
}

/** The program gets its name by a rename, so another run sees all of it or nothing. */
async function obtain(source: NatsSource, cacheDir: string): Promise<NatsBinary> {
  await mkdir(cacheDir, { recursive: true });
  const workDir = await mkdtemp(join(cacheDir, 'download-'));
  try {
    const unpacked = await inspect(await source.unpack(workDir));
    const path = join(cacheDir, PROGRAM);
    await rename(unpacked.path, path);
    return { path, version: unpacked.version };
  } finally {
    await rm(workDir, { recursive: true, force: true });
  }
}

async function inspect(path: string): Promise<NatsBinary> {
  const { stdout } = await promisify(execFile)(path, ['--version'], { timeout: 30_000 });
  const [version, major, minor] = /(\d+)\.(\d+)\.\S+/.exec(stdout) ?? [];
  const isRecent = Number(major) > OLDEST.major || (Number(major) === OLDEST.major && Number(minor) >= OLDEST.minor);
  if (version === undefined || !isRecent) throw new Error(`its version is ${version ?? 'unknown'}`);
  return { path, version };
}
