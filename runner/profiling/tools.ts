import { mkdir, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { PACKAGE_ROOT } from '../package-root.ts';
import type { Instruments } from './instrument.ts';

/** One profiled process. */
export interface Recording {
  /** The path of clinic's package.json. */
  readonly clinic: string;
  /** An empty folder for this process's recording alone. */
  readonly folder: string;
}

/**
 * clinic's commands start the process themselves, with no IPC channel and under a pid that we would not know. So each
 * tool is split in two: the options that record, and clinic's own visualiser.
 */
interface Tool {
  instruments(recording: Recording): Instruments;
  render(recording: Recording, htmlFile: string, elapsedSeconds: number): Promise<void>;
}

const NAME = 'profile';

function visualise({ clinic }: Recording, tool: string, data: string, htmlFile: string, state = {}): Promise<void> {
  const visualiser = Object.assign(new (createRequire(clinic)(tool))(), state);
  return promisify(visualiser.visualize).call(visualiser, data, htmlFile);
}

/** Where clinic's visualiser looks for one part of a tool's data. */
const dataFolder = (folder: string, tool: string): string => join(folder, `${NAME}.clinic-${tool}`);
const dataFile = (folder: string, tool: string, part: string): string =>
  join(dataFolder(folder, tool), `${NAME}.clinic-${tool}-${part}`);

const doctor: Tool = {
  instruments: ({ clinic, folder }) => ({
    execArgv: [
      `--require=${createRequire(clinic).resolve('@clinic/doctor/injects/sampler.js')}`,
      '--trace-event-categories=v8',
      // biome-ignore lint/suspicious/noTemplateCurlyInString: Node fills this in.
      `--trace-event-file-pattern=${join(folder, 'trace.${rotation}.log')}`,
    ],
    env: {
      NODE_CLINIC_DOCTOR_DATA_PATH: folder,
      NODE_CLINIC_DOCTOR_NAME: NAME,
      NODE_CLINIC_DOCTOR_SAMPLE_INTERVAL: '10',
      NODE_CLINIC_DOCTOR_TIMEOUT_DELAY: '0',
      NODE_CLINIC_DOCTOR_COLLECT_LOOP_UTILIZATION: 'true',
    },
  }),
  async render(recording, htmlFile) {
    const { clinic, folder } = recording;
    const joinTraces = createRequire(createRequire(clinic).resolve('@clinic/doctor'))('@clinic/node-trace-log-join');
    await promisify(joinTraces)(join(folder, 'trace.*.log'), dataFile(folder, 'doctor', 'traceevent'));
    await visualise(recording, '@clinic/doctor', dataFolder(folder, 'doctor'), htmlFile);
  },
};

const flame: Tool = {
  instruments: ({ folder }) => ({
    execArgv: ['--prof', '--no-logfile-per-isolate', `--logfile=${join(folder, 'v8.log')}`],
    env: {},
  }),
  async render(recording, htmlFile, elapsedSeconds) {
    const { clinic, folder } = recording;
    const readTicks = createRequire(createRequire(clinic).resolve('@clinic/flame'))('0x/lib/v8-log-to-ticks');
    const parts = {
      samples: await readTicks(join(folder, 'v8.log'), { pathToNodeBinary: process.execPath, collectDelay: 0 }),
      inlinedfunctions: {},
      systeminfo: {
        mainDirectory: fileURLToPath(new URL('dist', PACKAGE_ROOT)),
        pathSeparator: sep,
        nodeVersions: process.versions,
      },
    };
    await mkdir(dataFolder(folder, 'flame'));
    for (const [part, value] of Object.entries(parts))
      await writeFile(dataFile(folder, 'flame', part), JSON.stringify(value));
    await visualise(recording, '@clinic/flame', dataFolder(folder, 'flame'), htmlFile, { elapsedTime: elapsedSeconds });
  },
};

/** Node's own sampler writes the format that clinic's does, and unlike that one it survives `process.exit`. */
const heap: Tool = {
  instruments: ({ folder }) => ({
    execArgv: ['--heap-prof', '--heap-prof-interval=32768', `--heap-prof-dir=${folder}`, `--heap-prof-name=${NAME}`],
    env: {},
  }),
  render: (recording, htmlFile) =>
    visualise(recording, '@clinic/heap-profiler', join(recording.folder, NAME), htmlFile),
};

export type ToolName = 'doctor' | 'flame' | 'heap';

export const TOOLS: Readonly<Record<ToolName, Tool>> = { doctor, flame, heap };
