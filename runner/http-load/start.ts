import { fileURLToPath } from 'node:url';
import type { HttpLoad } from '../../contract/scenario.ts';
import type { Plan } from '../../loadgen/plan/plan.ts';
import { PACKAGE_ROOT } from '../package-root.ts';
import type { Supervisor } from '../processes/supervisor.ts';
import { loadViewerCode } from '../workers/viewer-code.ts';
import { type HttpLoadTask, prepareHttpLoad } from './http-load.ts';

const ENTRY_POINT = fileURLToPath(new URL('dist/runner/http-load/autocannon-process.js', PACKAGE_ROOT));

export function startHttpLoad(load: HttpLoad, plan: Plan, supervisor: Supervisor): Promise<HttpLoadTask> {
  return prepareHttpLoad({
    load,
    plan,
    loadCode: loadViewerCode,
    fork: (options) => supervisor.fork(ENTRY_POINT, options),
  });
}
