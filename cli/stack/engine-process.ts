import { isServed } from '../../contract/workload.ts';
import { startEngine } from '../../engine/engine.ts';
import { startService } from '../../engine/service.ts';
import { loadWorkload } from '../workloads.ts';
import { loadFlaw, runComponent } from './component-main.ts';
import type { EngineSettings } from './component-messages.ts';
import { settingOf } from './workload-setting.ts';

await runComponent<EngineSettings>(async (settings, report) => {
  const workload = await loadWorkload(settings.workload);
  const flaw = await loadFlaw(settings);
  const options = { ...settings, design: flaw?.engine, report };
  if (!isServed(workload)) return startEngine({ ...options, rules: workload.rules });
  const service = workload.services[settings.service];
  if (service === undefined || settings.run === undefined) throw new Error(`${settings.service} needs a run to serve`);
  const design = flaw?.design?.(workload.design) ?? workload.design;
  const setting = { ...settingOf(settings.run), design };
  return startService({ ...options, latestOnly: workload.latestOnly }, (host) => service(host, setting));
});
