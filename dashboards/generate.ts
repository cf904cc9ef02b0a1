/** Writes the dashboards' JSON. It runs from dist/, in a checkout, since Grafana's SDK is for development only. */
import { writeFile } from 'node:fs/promises';
import { runDashboard } from './run.ts';
import { systemDashboard } from './system.ts';

for (const dashboard of [runDashboard, systemDashboard]) {
  const file = new URL(`../../dashboards/grafana/dashboards/${dashboard.uid}.json`, import.meta.url);
  await writeFile(file, `${JSON.stringify(dashboard, null, 2)}\n`);
}
