import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { PortClaims } from '../../stack/processes/ports.ts';
import { scratchDir, startRun } from '../end-to-end/cli.fixture.ts';
import { churning, expectCountsOf } from './scraping.fixture.ts';

const DASHBOARDS = fileURLToPath(new URL('../../dashboards/', import.meta.url));
const PATIENCE = { timeout: 100_000, interval: 250 };

const stateDir = scratchDir();
const ports = new PortClaims();
let prometheus: ChildProcess;
let api: string;

// Set up as the docs say, with the shipped config.
beforeAll(async () => {
  const home = join(stateDir, 'grandstand');
  const address = `127.0.0.1:${await ports.claim()}`;
  mkdirSync(join(home, 'targets'), { recursive: true });
  cpSync(join(DASHBOARDS, 'prometheus'), home, { recursive: true });
  const args = ['--config.file=prometheus.yml', '--storage.tsdb.path=data', `--web.listen-address=${address}`];
  prometheus = spawn('prometheus', args, { cwd: home, stdio: 'ignore' });
  await once(prometheus, 'spawn');
  api = `http://${address}/api/v1`;
  await vi.waitFor(async () => expect((await fetch(`http://${address}/-/ready`)).ok).toBe(true), PATIENCE);
});

afterAll(async () => {
  ports.release();
  if (prometheus.kill('SIGKILL')) await once(prometheus, 'exit');
});

async function ask(path: string, parameters: Record<string, string>) {
  const response = await fetch(`${api}/${path}`, { method: 'POST', body: new URLSearchParams(parameters) });
  const { data, error } = await response.json();
  if (error) throw new Error(`${error}, in ${parameters.query}`);
  return data.result as { metric: Record<string, string>; value: [number, string]; values: [number, string][] }[];
}

async function alertsOf(runId: string, state: string) {
  const query = `max by (alertname) (max_over_time(ALERTS{run_id="${runId}", alertstate=~"${state}"}[10m]))`;
  return (await ask('query', { query })).map(({ metric }) => metric.alertname);
}

function promtool(args: string[], input = '') {
  const { status, stdout, stderr } = spawnSync('promtool', args, { cwd: DASHBOARDS, input, encoding: 'utf8' });
  expect(status, stdout + stderr).toBe(0);
}

function panelQueries(): string[] {
  const folder = join(DASHBOARDS, 'grafana', 'dashboards');
  return readdirSync(folder)
    .flatMap((file) => JSON.parse(readFileSync(join(folder, file), 'utf8')).panels)
    .flatMap(({ targets = [] }) => targets.map(({ expr }: { expr: string }) => expr));
}

async function startWatched(duration: string, extraArgs: string[] = []) {
  const run = startRun(churning(duration), ['--metrics-port', '0', ...extraArgs], { XDG_STATE_HOME: stateDir });
  const [, file] = await run.waitFor(/targets listed in (\S+)\n/);
  const sources: { targets: string[]; labels: { run_id: string } }[] = JSON.parse(readFileSync(file!, 'utf8'));
  return { ...run, addresses: sources.flatMap(({ targets }) => targets), runId: sources[0]!.labels.run_id };
}

describe.concurrent('a real Prometheus', () => {
  test('fills every panel from a clean run, agrees with its result, and raises no alert', async () => {
    const start = String(Date.now() / 1000);
    const { finished, runId } = await startWatched('35s');
    const { result } = await finished;
    expect(runId).toBe(result.run.id);

    const last = async (selector: string) => {
      const query = `last_over_time(${selector.replace('{', `{run_id="${runId}",`)}[10m])`;
      const [found] = await ask('query', { query });
      return found && Number(found.value[1]);
    };
    await vi.waitFor(async () => expect(await last('grandstand_run_finished{}')).toBe(1), PATIENCE);
    await expectCountsOf(result, last);

    const range = { start, end: String(Date.now() / 1000 + 2), step: '2s' };
    expect(panelQueries().length).toBeGreaterThan(30);
    for (const expr of panelQueries()) {
      const query = expr.replaceAll('$run', runId).replaceAll('$__rate_interval', '8s');
      const values = (await ask('query_range', { query, ...range })).flatMap(({ values }) => values);
      expect(values.filter(([, value]) => Number.isFinite(Number(value))).length, query).toBeGreaterThan(0);
    }
    expect(await alertsOf(runId, 'firing')).toEqual([]);
    expect(await alertsOf(runId, 'pending')).not.toContain('GrandstandSnapshotHitRateLow');
  });

  test('fires the hit-rate alert under no-snapshot-cache, and finds all metrics well formed', async () => {
    const { child, finished, runId, addresses } = await startWatched('5m', ['--flaw', 'no-snapshot-cache']);
    await vi.waitFor(
      async () => expect(await alertsOf(runId, 'firing')).toEqual(['GrandstandSnapshotHitRateLow']),
      PATIENCE,
    );
    expect(addresses).toHaveLength(4);
    for (const address of addresses)
      promtool(['check', 'metrics'], await (await fetch(`http://${address}/metrics`)).text());
    child.kill('SIGINT');
    await finished;
  });

  test('accepts the config, and passes the tests of the alert rules', () => {
    promtool(['check', 'config', 'prometheus/prometheus.yml']);
    promtool(['test', 'rules', 'prometheus/alerts.test.yml']);
  });
});
