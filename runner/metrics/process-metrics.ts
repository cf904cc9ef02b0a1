import { collectDefaultMetrics, type Registry } from 'prom-client';

/** Gauges whose names end in `_total`, which `promtool check metrics` rejects. */
const MISNAMED_GAUGES: readonly string[] = [
  'nodejs_active_handles_total',
  'nodejs_active_requests_total',
  'nodejs_active_resources_total',
];

/** Adds the standard figures of this process, such as its CPU time and memory. */
export function addProcessMetrics(registry: Registry): void {
  // At its default of 10 ms, the event-loop probe costs an idle process ten times the CPU.
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
  for (const name of MISNAMED_GAUGES) registry.removeSingleMetric(name);
}
