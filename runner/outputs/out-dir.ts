import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf, StartError } from '../../contract/errors.ts';
import type { Defer } from '../disposers.ts';
import { lockFolder } from './folder-lock.ts';

const RESULTS_FOLDER = 'grandstand-results';
/** About what the outputs of a short run take. */
const LEAST_ROOM_BYTES = 500_000;

export interface OutDirRequest {
  /** The folder that the user named. Without one, the command gets a new folder. */
  readonly chosen: string | undefined;
  /** Takes away what an earlier command left, so that it cannot pass for this one's outputs. */
  clear?(folder: string): Promise<void>;
  /** A saved file that the command works from. A folder that holds it is cleared only when it is opened. */
  readonly input?: string | undefined;
}

/** Gives the folder once it is locked, cleared and known to have room. `name` is for a new one. */
export type OpenOutDir = (name: string) => Promise<string>;

/** Renames a file or folder that cannot be made again to `<path>.previous`, which replaces any earlier one. */
export async function setAside(path: string): Promise<void> {
  if (!existsSync(path)) return;
  await rm(`${path}.previous`, { recursive: true, force: true });
  await rename(path, `${path}.previous`);
}

async function makeNewFolder(name: string): Promise<string> {
  const stamp = new Date().toISOString().replace(/[-:]|\..*/g, '');
  const base = join(RESULTS_FOLDER, `${name.replace(/[^\p{L}\p{N}_-]+/gu, '-').slice(0, 60)}-${stamp}-${process.pid}`);
  await mkdir(RESULTS_FOLDER, { recursive: true });
  // A program that uses the library may start several runs in one second.
  for (let count = 1; ; count++) {
    const folder = count === 1 ? base : `${base}-${count}`;
    if ((await mkdir(folder, { recursive: true })) !== undefined) return folder;
  }
}

async function holds(folder: string, file: string): Promise<boolean> {
  const real = (path: string): Promise<string> => realpath(path).catch(() => path);
  return [await real(dirname(file)), dirname(await real(file))].includes(await real(folder));
}

async function requireRoom(folder: string): Promise<void> {
  const file = join(folder, `.grandstand-room-${process.pid}.tmp`);
  try {
    // The bytes are random, since a disk that compresses would store zeros in no room at all.
    await writeFile(file, randomBytes(LEAST_ROOM_BYTES), { flush: true });
  } finally {
    await rm(file, { force: true });
  }
}

function refuse(error: unknown): never {
  if (error instanceof StartError) throw error;
  throw new StartError(`The output folder cannot be written to: ${messageOf(error)}. Choose another with --out.`);
}

/**
 * A command's first step. A chosen folder that exists is locked and cleared at once, so that however the command then
 * ends, an earlier pass is not taken for its own. Nothing is made until the folder is opened.
 */
export async function reserveOutDir({ chosen, clear, input }: OutDirRequest, defer: Defer): Promise<OpenOutDir> {
  const exists = chosen !== undefined && existsSync(chosen);
  const clearsAtOnce = exists && !(input !== undefined && (await holds(chosen, input)));

  async function reserve(folder: string): Promise<void> {
    const release = await lockFolder(folder).catch(async (error: unknown) => {
      // On a disk too full even for the lock, files can still be removed.
      if (clearsAtOnce && !(error instanceof StartError)) await clear?.(folder).catch(() => undefined);
      throw error;
    });
    defer(release);
    if (clearsAtOnce) await clear?.(folder);
  }

  async function open(name: string): Promise<string> {
    const folder = chosen ?? (await makeNewFolder(name));
    if (!exists) {
      await mkdir(folder, { recursive: true });
      await reserve(folder);
    }
    await requireRoom(folder);
    if (!clearsAtOnce) await clear?.(folder);
    return folder;
  }

  if (exists) await reserve(chosen).catch(refuse);
  return (name) => open(name).catch(refuse);
}
