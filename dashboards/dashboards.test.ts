import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { systemDashboard } from '../stack/dashboard.ts';
import { runDashboard } from './run.ts';

const read = (path: string) => parse(readFileSync(new URL(path, import.meta.url), 'utf8'));

test.each([runDashboard, systemDashboard])('the JSON of $uid is current', (dashboard) => {
  const hint = 'Run: UPDATE_DASHBOARDS=1 npx vitest run dashboards && npx biome format --write dashboards';
  const file = `grafana/dashboards/${dashboard.uid}.json`;
  if (process.env.UPDATE_DASHBOARDS) writeFileSync(new URL(file, import.meta.url), JSON.stringify(dashboard, null, 2));
  expect(read(file), hint).toEqual(JSON.parse(JSON.stringify(dashboard)));
});

test('Compose binds to loopback, and its files agree with each other', () => {
  const { prometheus, grafana } = read('compose.yaml').services;
  const [datasource] = read('grafana/provisioning/datasources/prometheus.yml').datasources;
  const [provider] = read('grafana/provisioning/dashboards/grandstand.yml').providers;
  expect([new URL(datasource.url).hostname, grafana.environment.GF_SERVER_HTTP_ADDR]).toEqual([
    '127.0.0.1',
    '127.0.0.1',
  ]);
  expect(prometheus.command).toContain(`--web.listen-address=${new URL(datasource.url).host}`);
  expect(datasource.jsonData.timeInterval).toBe(read('prometheus/prometheus.yml').global.scrape_interval);
  expect(grafana.volumes).toContain(`./grafana/dashboards:${provider.options.path}:ro`);
  for (const volume of [...prometheus.volumes, ...grafana.volumes].filter((one) => typeof one === 'string'))
    expect(existsSync(new URL(volume.split(':')[0]!, import.meta.url)), volume).toBe(true);
});
