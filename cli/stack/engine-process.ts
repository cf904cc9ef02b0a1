import { startEngine } from '../../engine/engine.ts';
import { loadWorkload } from '../workloads.ts';
import { loadFlaw, runComponent } from './component-main.ts';
import type { EngineSettings } from './component-messages.ts';

await runComponent<EngineSettings>(async (settings, report) => {
  const { host, port, natsUrls, replicas } = settings;
  const { rules } = await loadWorkload(settings.workload);
  return startEngine({ host, port, natsUrls, replicas, rules, design: (await loadFlaw(settings))?.engine, report });
});
