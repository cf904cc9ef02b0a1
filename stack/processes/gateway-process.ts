import { startGateway } from '../../gateways/gateway.ts';
import { addProcessMetrics } from '../../runner/metrics/process-metrics.ts';
import { loadFlaw } from '../workloads.ts';
import { runComponent } from './component-main.ts';
import type { GatewaySettings } from './component-messages.ts';

await runComponent<GatewaySettings>(async (settings, report) => {
  const design = (await loadFlaw(settings.workload, settings.flaw))?.gateway;
  return startGateway({ ...settings, design, addMetrics: addProcessMetrics, report });
});
