import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { copyFile, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../contract/errors.ts';
import type { Result } from '../../contract/result.ts';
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

/** Profiles one process of a run. If a fault restarts it, the profile is of its last life. */
export class Profiler {
  readonly #tool: ToolName;
  readonly #component: string;
  readonly #clinic: string;
  /** The run's supervisor closes before the recording is read, so the profiler needs one of its own. */
  readonly #supervisor: Supervisor;
  #last: { folder: string; lifeSeconds: Promise<number> } | undefined;

  /** `component` is the name of a process, such as `worker-1`. Throws a `StartError` without clinic. */
  constructor(tool: ToolName, component: string) {
    this.#tool = tool;
    this.#component = component;
    this.#clinic = findClinic();
    this.#supervisor = new Supervisor();
  }

  readonly instrument: Instrument = (name, start) => {
    if (name !== this.#component) return uninstrumented(name, start);
    const folder = this.#supervisor.scratchDir();
    const startedAtMs = performance.now();
    const child = start(TOOLS[this.#tool].instruments({ clinic: this.#clinic, folder }));
    const lifeSeconds = new Promise<number>((resolve) => {
      child.once('exit', () => resolve(Math.round((performance.now() - startedAtMs) / 1000)));
    });
    this.#last = { folder, lifeSeconds };
    return child;
  };

  /** The run ends by killing whatever is left, which must not be a worker that is still writing its profile. */
  readonly watcher: PartStarter = () => {
    console.log(`Profiling ${this.#component} with clinic ${this.#tool}, which slows it.`);
    return {
      close: async (result) => {
        if (result) await Promise.race([this.#last?.lifeSeconds, sleep(EXIT_WITHIN_MS, undefined, { ref: false })]);
      },
    };
  };

  /** Writes the HTML. A failure is printed and gives null, since it says nothing about the target. */
  async save(outDir: string): Promise<Result['run']['profile']> {
    const file = `profile-${this.#tool}-${this.#component}.html`;
    console.log(`Drawing the profile of ${this.#component}.`);
    try {
      await copyFile(await this.#render(file, join(outDir, 'logs')), join(outDir, file));
      return { tool: this.#tool, component: this.#component, file };
    } catch (error) {
      console.error(`There is no profile: ${messageOf(error)}`);
      return null;
    }
  }

  close(): Promise<void> {
    return this.#supervisor.close();
  }

  async #render(file: string, logDir: string): Promise<string> {
    if (this.#last === undefined) throw new Error(`${this.#component} did not run on this machine.`);
    const { folder, lifeSeconds } = this.#last;
    const htmlFile = join(folder, file);
    const job: RenderJob = {
      tool: this.#tool,
      clinic: this.#clinic,
      folder,
      htmlFile,
      elapsedSeconds: await lifeSeconds,
    };
    const logFile = join(logDir, 'clinic.log');
    await mkdir(logDir, { recursive: true });
    const logFd = openSync(logFile, 'w');
    const child = this.#supervisor.spawn(process.execPath, [RENDER_ENTRY_POINT, JSON.stringify(job)], {
      cwd: folder,
      env: { ...process.env, NO_INSIGHT: 'true' },
      stdio: ['ignore', logFd, logFd],
    });
    closeSync(logFd);
    const [code] = await once(child, 'exit');
    if (code !== 0) throw new Error(`clinic could not draw it. A process that is killed leaves none. See ${logFile}`);
    return htmlFile;
  }
}
