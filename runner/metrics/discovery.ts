import { mkdir, readdir, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../contract/errors.ts';
import { hasEnded } from '../outputs/folder-lock.ts';
import { writeAtomically } from '../outputs/outputs.ts';

export interface MetricsSource {
  /** `run`, or the name of one of the target's processes. */
  readonly name: string;
  /** A process that has no URL serves no metrics, and is left out. */
  readonly url: string | undefined;
}

export interface Discovery {
  /** The copy in the output folder, which stays. */
  readonly file: string;
  /** Tells Prometheus that the targets are gone. */
  withdraw(): Promise<void>;
}

/** This is in the user's own folder, because in a shared one anybody could point the user's Prometheus at other hosts. */
function targetsFolder(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'grandstand', 'targets');
}

/** Removes the files of commands that were killed before they could withdraw them. */
async function removeStale(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const pid = /^grandstand-(\d+)\.json$/.exec(name)?.[1];
    if (pid !== undefined && hasEnded(Number(pid))) await rm(join(folder, name), { force: true });
  }
}

/** Lists the sources in Prometheus's file_sd format, in the output folder and where the shipped config looks. */
export async function announce(sources: readonly MetricsSource[], runId: string, outDir: string): Promise<Discovery> {
  const groups = sources.flatMap(({ name, url }) => {
    const labels = { job: `grandstand-${name.replace(/-\d+$/, '')}`, instance: name, run_id: runId };
    return url === undefined ? [] : { targets: [new URL(url).host], labels };
  });
  const text = `${JSON.stringify(groups, null, 2)}\n`;
  const file = join(outDir, 'targets.json');
  await writeAtomically(file, text);
  try {
    const folder = targetsFolder();
    const watched = join(folder, `grandstand-${process.pid}.json`);
    await mkdir(folder, { recursive: true, mode: 0o755 });
    await removeStale(folder);
    await writeAtomically(watched, text);
    return { file, withdraw: () => rm(watched, { force: true }) };
  } catch (error) {
    console.error(`Prometheus will find the targets only in ${file}: ${messageOf(error)}`);
    return { file, withdraw: async () => undefined };
  }
}
