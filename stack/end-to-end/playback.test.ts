import { expect, onTestFinished, test } from 'vitest';
import { startService } from '../../engine/service.ts';
import { runCli } from '../../runner/end-to-end/cli.fixture.ts';
import { design } from '../../workloads/playback/design.ts';
import { engine } from '../../workloads/playback/engine.ts';
import { startTestNats } from '../processes/nats.fixture.ts';

const writes = [
  { name: 'command', every: '1s', timeout: '60s' },
  { name: 'heartbeat', every: '250ms', timeout: '60s' },
];
const scenario = {
  duration: '5s',
  drain: '60s',
  joinTimeout: '60s',
  target: { stack: 'playback', gateways: 2, delayedHeartbeats: '50%' },
  topics: { count: 30, latestOnly: true },
  viewers: [
    { name: 'online', count: 60, writes },
    {
      name: 'commuting',
      count: 30,
      link: { flap: { at: '1s', every: '2s', for: '500ms' } },
      reconnect: { base: '50ms' },
      writes: [...writes, { name: 'offline', every: '200ms', timeout: '60s' }],
    },
  ],
  generator: { workers: 2, maxLag: '30s' },
};

test.concurrent('devices in different workers keep every rule through late heartbeats and time offline', async ({
  expect,
}) => {
  const { result, output } = await runCli(scenario);
  expect(result?.verdict, output).toBe('pass');
  for (const name of ['resumesAskedFor', 'oneOwner', 'heartbeatsCurrent', 'playsKept', 'offlinePlays'])
    expect(result.checks[name].count, name).toBeGreaterThan(0);
  expect(result.checks.heartbeatsRefused.share).toBeGreaterThan(0);
});

test.concurrent('last-write-wins resumes playback that nobody asked for', async ({ expect }) => {
  const { result, output } = await runCli(scenario, ['--flaw', 'last-write-wins']);
  expect(result?.verdict, output).toBe('fail');
  expect(result.reasons).toContainEqual(expect.stringContaining('checks.resumesAskedFor.failed'));
  expect(result.checks.heartbeatsCurrent.failed).toBeGreaterThan(0);
  expect(result.wrongState).toBe(0);
});

test.concurrent('unseeded-shuffle fails on the state of its devices alone', async ({ expect }) => {
  const { result, output } = await runCli(scenario, ['--flaw', 'unseeded-shuffle']);
  expect(result?.verdict, output).toBe('fail');
  expect(result.reasons).toEqual([expect.stringContaining('wrongState')]);
});

test('a bad input gets a 4xx that names its cause and logs nothing, and a repeated one is applied once', async () => {
  const nats = await startTestNats();
  const service = await startService(
    { host: '127.0.0.1', port: 0, natsUrls: [nats.url], replicas: 1, report: () => undefined },
    (host) => engine(host, { topics: ['ann'], design }),
  );
  onTestFinished(async () => {
    await service.close();
    await nats.close();
  });
  async function post(id, action, { device = 0, listener = 'ann' } = {}) {
    const reply = await fetch(`http://127.0.0.1:${service.port}/v1/listeners/${listener}/inputs`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ id, device, deviceClockMs: 0, action }),
    });
    const { field, sequence } = await reply.json();
    return [reply.status, field ?? sequence];
  }
  const heartbeat = { kind: 'heartbeat', version: 1, positionMs: 5 };

  expect(await post('a', { kind: 'play' })).toEqual([200, 1]);
  expect(await post('a', { kind: 'play' })).toEqual([200, 1]);
  expect(await post('a', { kind: 'pause' })).toEqual([409, 'id']);
  expect(await post('b', heartbeat, { device: 1 })).toEqual([409, 'device']);
  expect(await post('b', { ...heartbeat, version: 0 })).toEqual([409, 'action.version']);
  expect(await post('b', { kind: 'pause' }, { listener: 'bob' })).toEqual([404, 'listener']);
  expect(await post('b', { kind: 'rewind' })).toEqual([422, 'action.kind']);
  expect(await post('b', { kind: 'seek', positionMs: -1 })).toEqual([422, 'action.positionMs']);
  expect(await post('b', heartbeat)).toEqual([200, 2]);
});
