import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { copyFile, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../contract/errors.ts';
import type { Result } from '../../contract/result.ts';
import type { Defer } from '../disposers.ts';
import type { PartStarter } from '../live-run.ts';
import { builtFile } from '../package-root.ts';
import { Supervisor } from '../processes/supervisor.ts';
import { findClinic } from './clinic.ts';
import { type Instrument, uninstrumented } from './instrument.ts';
import type { RenderJob } from './render-process.ts';
import { TOOLS, type ToolName } from './tools.ts';

const RENDER_ENTRY_POINT = builtFile('runner/profiling/render-process.js');
/** A process writes its profile as it exits. */
const EXIT_WITHIN_MS = 20_000;

export interface Profiler {
  readonly instrument: Instrument;
  readonly watcher: PartStarter;
  /** Writes the HTML. A failure is printed and gives null, since it says nothing about the target. */
  save(outDir: string): Promise<Result['run']['profile']>;
}

/**
 * Profiles the process named `component`, such as `worker-1`. If a fault restarts it, the profile is of its last life.
 * Throws a `StartError` without clinic.
 */
export function openProfiler(tool: ToolName, component: string, defer: Defer): Profiler {
  const clinic = findClinic();
  // The run's supervisor closes before the recording is read, so the profiler needs one of its own.
  const supervisor = new Supervisor();
  defer(() => supervisor.close());
  const file = `profile-${tool}-${component}.html`;
  let last: { folder: string; lifeSeconds: Promise<number> } | undefined;

  async function render(logDir: string): Promise<string> {
    if (last === undefined) throw new Error(`${component} did not run on this machine.`);
    const { folder, lifeSeconds } = last;
    const job: RenderJob = { tool, clinic, folder, htmlFile: join(folder, file), elapsedSeconds: await lifeSeconds };
    const logFile = join(logDir, 'clinic.log');
    await mkdir(logDir, { recursive: true });
    const logFd = openSync(logFile, 'w');
    const child = supervisor.spawn(process.execPath, [RENDER_ENTRY_POINT, JSON.stringify(job)], {
      cwd: folder,
      env: { ...process.env, NO_INSIGHT: 'true' },
      stdio: ['ignore', logFd, logFd],
    });
    closeSync(logFd);
    const [code] = await once(child, 'exit');
    if (code !== 0) throw new Error(`clinic could not draw it. A process that is killed leaves none. See ${logFile}`);
    return job.htmlFile;
  }

  /** The run ends by killing whatever is left, which must not be a worker that is still writing its profile. */
  async function close(result: Result | undefined): Promise<void> {
    if (result) await Promise.race([last?.lifeSeconds, sleep(EXIT_WITHIN_MS, undefined, { ref: false })]);
  }

  return {
    instrument(name, start) {
      if (name !== component) return uninstrumented(name, start);
      const folder = supervisor.scratchDir();
      const startedAtMs = performance.now();
      const child = start(TOOLS[tool].instruments({ clinic, folder }));
      const lifeSeconds = new Promise<number>((resolve) => {
        child.once('exit', () => resolve(Math.round((performance.now() - startedAtMs) / 1000)));
      });
      last = { folder, lifeSeconds };
      return child;
    },
    watcher() {
      console.log(`Profiling ${component} with clinic ${tool}, which slows it.`);
      return { close };
    },
    async save(outDir) {
      console.log(`Drawing the profile of ${component}.`);
      try {
        await copyFile(await render(join(outDir, 'logs')), join(outDir, file));
        return { tool, component, file };
      } catch (error) {
        console.error(`There is no profile: ${messageOf(error)}`);
        return null;
      }
    },
  };
}
