import { mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { DeclaredParts } from '../../contract/component-schema.ts';
import type { TargetContext } from '../targets/target.ts';
import { ComponentProcess } from './component-process.ts';
import { readyCheckOf, untilReady } from './readiness.ts';

export interface OwnParts {
  /** The components that have `run`. */
  readonly processes: readonly ComponentProcess[];
  close(): Promise<void>;
}

/** Starts the components in the order in which they are written, each once the one before it is ready. */
export async function openOwnParts({ components = {} }: DeclaredParts, context: TargetContext): Promise<OwnParts> {
  const { supervisor, logDir, file } = context;
  const processes: ComponentProcess[] = [];
  for (const [name, { run: [program, ...args] = [], env, cwd = '.', ready }] of Object.entries(components)) {
    if (program === undefined) continue;
    mkdirSync(logDir, { recursive: true });
    const place = { cwd: resolve(file === undefined ? '.' : dirname(file), cwd), env: { ...process.env, ...env } };
    const component = new ComponentProcess({
      name,
      kind: name,
      logDir,
      spawn: (logFd) => supervisor.spawn(program, args, { ...place, stdio: ['ignore', logFd, logFd] }),
      ready: async (_child, givenUp) => (ready === undefined ? undefined : untilReady(readyCheckOf(ready), givenUp)),
      onCrash: (_name, detail) => console.error(`${name} ${detail}`),
    });
    processes.push(component);
    await component.start();
  }
  return {
    processes,
    async close() {
      for (const component of processes.toReversed()) await component.close('SIGTERM');
    },
  };
}
