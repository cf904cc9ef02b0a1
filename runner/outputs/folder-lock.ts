import { createHash, randomBytes, randomInt } from 'node:crypto';
import { readlinkSync, rmSync } from 'node:fs';
import { readdir, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { StartError } from '../../contract/errors.ts';

/** A lock's name identifies its holder, so the file can be empty and needs no room on a full disk. */
const LOCK_NAME = /^\.grandstand-lock-([0-9a-f]+)-(\d+)-[0-9a-f]+$/;
const TOUCH_EVERY_MS = 5000;
const STALE_AFTER_MS = 30_000;
const ATTEMPTS = 10;

/** Identifies the host and namespace in which a process id is valid. Containers can share a folder and a host name. */
function placeOfThisProcess(): string {
  let namespace = '';
  try {
    namespace = readlinkSync('/proc/self/ns/pid');
  } catch {
    // Only Linux has namespaces.
  }
  return createHash('sha256').update(`${hostname()} ${namespace}`).digest('hex').slice(0, 8);
}

export function hasEnded(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

interface Lock {
  readonly file: string;
  readonly pid: number;
  readonly isHeld: boolean;
}

/** A holder that cannot be looked up from here shows that it lives by touching its file. */
async function locksIn(folder: string, here: string): Promise<Lock[]> {
  const locks: Lock[] = [];
  for (const name of await readdir(folder)) {
    const [, place, id] = LOCK_NAME.exec(name) ?? [];
    if (id === undefined) continue;
    const [file, pid] = [join(folder, name), Number(id)];
    const touchedAtMs = (await stat(file).catch(() => undefined))?.mtimeMs ?? 0;
    const isHeld = place === here && pid !== process.pid ? !hasEnded(pid) : Date.now() - touchedAtMs < STALE_AFTER_MS;
    locks.push({ file, pid, isHeld });
  }
  return locks;
}

function hold(file: string): () => void {
  const touch = (): void => void utimes(file, new Date(), new Date()).catch(() => undefined);
  const timer = setInterval(touch, TOUCH_EVERY_MS).unref();
  function release(): void {
    clearInterval(timer);
    process.off('exit', release);
    try {
      rmSync(file, { force: true });
    } catch {
      // The next command finds that its holder has gone.
    }
  }
  process.on('exit', release);
  return release;
}

/**
 * Keeps other commands out of a folder, and gives the function that lets them in again. If one is there already, it
 * throws a `StartError` and has changed nothing. Each taker has a file of its own, so clearing away that of a command
 * which was killed can never remove a live one.
 */
export async function lockFolder(folder: string): Promise<() => void> {
  const here = placeOfThisProcess();
  const own = join(folder, `.grandstand-lock-${here}-${process.pid}-${randomBytes(4).toString('hex')}`);
  for (let attempt = 1; ; attempt++) {
    let rival = (await locksIn(folder, here)).find(({ isHeld }) => isHeld);
    if (rival === undefined) {
      await writeFile(own, '', { flag: 'wx' });
      const others = (await locksIn(folder, here)).filter(({ file }) => file !== own);
      rival = others.find(({ isHeld }) => isHeld);
      if (rival === undefined) {
        await Promise.allSettled(others.map(({ file }) => rm(file)));
        return hold(own);
      }
      // Two commands locked at the same moment. Each removes its lock, and whichever tries again first gets the folder.
      await rm(own, { force: true });
    }
    if (attempt === ATTEMPTS) {
      throw new StartError(
        `Another Grandstand command (process ${rival.pid}) is using ${folder}. Wait for it, or choose another folder with --out. If it is gone, remove ${rival.file}`,
      );
    }
    await sleep(randomInt(5, 50));
  }
}
