import { startEngine } from '../../engine/engine.ts';
import { addProcessMetrics } from '../../runner/metrics/process-metrics.ts';
import { isServed } from '../../stack-api/workload.ts';
import { loadFlaw, loadWorkload } from '../workloads.ts';
import { runComponent } from './component-main.ts';
import type { EngineSettings } from './component-messages.ts';
import { startServedService } from './served-service.ts';

await runComponent<EngineSettings>(async (settings, report) => {
  const workload = await loadWorkload(settings.workload);
  const flaw = await loadFlaw(settings.workload, settings.flaw);
  const options = { ...settings, design: flaw?.engine, addMetrics: addProcessMetrics, report };
  if (!isServed(workload)) return startEngine({ ...options, rules: workload.rules });
  return startServedService(workload, { ...settings, flaw }, options);
});
