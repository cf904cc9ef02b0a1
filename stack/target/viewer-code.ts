import type { ViewerCode } from '../../loadgen/worker/viewer-code.ts';
import { isServed } from '../../stack-api/workload.ts';
import { loadWorkload, SCRIPTED_VIEWERS } from '../workloads.ts';

/** What a workload brings to its viewers. Each worker imports this by `VIEWER_CODE_URL`, so it imports little. */
export async function viewerCode(name: string, flawName: string | undefined): Promise<ViewerCode> {
  const scripted = await SCRIPTED_VIEWERS[name]?.();
  if (scripted && flawName === undefined) return { state: scripted };
  const workload = await loadWorkload(name);
  const flaw = flawName === undefined ? undefined : workload.flaws[flawName];
  const served = isServed(workload) ? workload : undefined;
  const viewer = served?.viewer ?? scripted;
  return {
    state: viewer && (flaw?.viewer?.(viewer) ?? viewer),
    sync: flaw?.sync,
    driver: served && ((host) => served.driver(host, flaw?.design?.(served.design) ?? served.design)),
  };
}
