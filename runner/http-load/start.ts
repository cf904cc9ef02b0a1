import { fileURLToPath } from 'node:url';
import type { PartStarter } from '../live-run.ts';
import { PACKAGE_ROOT } from '../package-root.ts';
import type { Supervisor } from '../processes/supervisor.ts';
import { loadViewerCode } from '../workers/viewer-code.ts';
import { prepareHttpLoad } from './http-load.ts';

const ENTRY_POINT = fileURLToPath(new URL('dist/runner/http-load/autocannon-process.js', PACKAGE_ROOT));

export function httpLoadPart(supervisor: Supervisor): PartStarter {
  return async ({ loaded, plan, run }) => {
    const load = loaded.scenario.httpLoad;
    if (load === undefined) return {};
    const task = await prepareHttpLoad({
      load,
      plan,
      loadCode: loadViewerCode,
      fork: (options) => supervisor.fork(ENTRY_POINT, options),
    });
    return {
      processes: [{ name: 'generator', pid: task.pid }],
      load: async (clock) => run.doubt(...(await task.run(clock))),
      figures: () => ({ httpLoad: task.figures() }),
    };
  };
}
