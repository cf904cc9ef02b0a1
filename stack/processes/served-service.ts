import { type RunningService, type ServiceOptions, startService } from '../../engine/service.ts';
import type { Flaw, ServedWorkload } from '../../stack-api/workload.ts';
import { type RunOutline, settingOf } from './workload-setting.ts';

/** Starts one of a workload's services in this process. */
export function startServedService(
  workload: ServedWorkload,
  { service: name, run, flaw }: { service: string; run: RunOutline | undefined; flaw?: Flaw | undefined },
  options: ServiceOptions,
): Promise<RunningService> {
  const service = workload.services[name];
  if (service === undefined || run === undefined) throw new Error(`${name} needs a run to serve`);
  const setting = { ...settingOf(run), design: flaw?.design?.(workload.design) ?? workload.design };
  return startService({ ...options, latestOnly: workload.latestOnly }, (host) => service(host, setting));
}
