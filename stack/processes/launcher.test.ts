import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
// The launcher forks the built entry points that lie beside it.
import { launchStack } from '../../dist/stack/processes/launcher.js';
import { eventually, openViewer, upTo } from '../../gateways/gateway.fixture.ts';
import { chooseServerBuild } from '../../gateways/server-build.ts';
import { Supervisor } from '../../runner/processes/supervisor.ts';
import { CLOSE_CODES, ENGINE_PATHS } from '../../stack-api/wire.ts';
import { stackTargetSchema } from '../scenario/stack-scenario.ts';
import { loadWorkload } from '../workloads.ts';

const match = await loadWorkload('match');
const balls = await match.traffic({ seed: 1, topic: 'final', count: 20, cues: new Map(), publish: {} });

async function launch(target = {}, options = {}) {
  const supervisor = new Supervisor();
  onTestFinished(() => supervisor.close());
  const logDir = join(supervisor.scratchDir(), 'logs');
  const [reports, crashes] = [[], []];
  const stack = await launchStack({
    supervisor,
    target: stackTargetSchema.parse({ stack: 'match', ...target }),
    gateways: 1,
    logDir,
    onReport: (component, report) => reports.push({ component, ...report }),
    onCrash: (component, how, logTail) => crashes.push(`${component} ${how}.${logTail}`),
    ...options,
  });
  onTestFinished(() => stack.close());
  const post = async (sequence) => {
    const body = JSON.stringify({ id: `ball-${sequence}`, data: balls[sequence - 1].data });
    const headers = { 'content-type': 'application/json' };
    return (await fetch(stack.engineUrl + ENGINE_PATHS.events('final'), { method: 'POST', headers, body })).json();
  };
  return {
    stack,
    logDir,
    reports,
    crashes,
    named: (name) => stack.components.find((component) => component.name === name),
    bowl: (sequence) => eventually(() => post(sequence)).toEqual({ sequence }),
  };
}

test('viewers get every ball through a crash of the engine and of NATS, and a restart keeps ports and data', async () => {
  const { stack, named, bowl, crashes, logDir } = await launch({}, { gateways: 2 });
  expect(stack.components.map(({ name }) => name)).toEqual(['gateway-1', 'gateway-2', 'engine', 'nats-1']);
  expect(stack.versions).toEqual({ nats: expect.stringMatching(/^2\./), uWebSockets: chooseServerBuild().name });
  const [stayer, leaver] = await Promise.all(stack.gatewayUrls.map((url) => openViewer(url, 'final')));
  await bowl(1);
  for (const [index, name] of ['engine', 'nats-1'].entries()) {
    await named(name).stop('SIGKILL');
    expect(named(name).pid()).toBeUndefined();
    await named(name).start();
    await bowl(index + 2);
  }
  await eventually(() => stayer.sequences).toEqual(upTo(3));

  await named('gateway-2').stop('SIGTERM');
  await eventually(() => leaver.closeCode).toBe(CLOSE_CODES.restarting);
  await named('gateway-2').start();
  expect((await openViewer(stack.gatewayUrls[1], 'final')).heads).toEqual([3]);

  named('gateway-1').pause();
  await stack.close();
  expect(stack.components.filter((component) => component.pid())).toEqual([]);
  expect(crashes).toEqual([]);
  expect(readFileSync(join(logDir, 'nats-1.log'), 'utf8').match(/Server is ready/g)).toHaveLength(2);
});

test('a gateway frozen for longer than the time bound evicts only the viewer that stalled', async () => {
  const { stack, named, bowl, reports } = await launch({ maxUnreadTime: '1s' });
  const healthy = await openViewer(stack.gatewayUrls[0], 'final', 'healthy', { autoPong: false });
  const [count] = await once(healthy.socket, 'ping');
  named('gateway-1').pause();
  await bowl(1);
  await sleep(1500);
  healthy.socket.on('ping', (next) => healthy.socket.pong(next)).pong(count);
  named('gateway-1').resume();
  const stalled = await openViewer(stack.gatewayUrls[0], 'final', 'stalled');
  stalled.socket.pause();
  await bowl(2);
  await eventually(() => reports.flatMap(({ evicted = [] }) => evicted)).toEqual(['stalled']);
  expect([healthy.sequences, healthy.closeCode]).toEqual([[1, 2], undefined]);
});

test('a cluster of three carries on without a node', async () => {
  const { stack, named, bowl } = await launch({ natsServers: 3 });
  const viewer = await openViewer(stack.gatewayUrls[0], 'final');
  await bowl(1);
  await named('nats-2').stop('SIGKILL');
  await bowl(2);
  await named('nats-2').start();
  await eventually(() => viewer.sequences).toEqual([1, 2]);
});

test('a flaw reaches the gateways, and the last report arrives before close ends', async () => {
  const { stack, reports } = await launch({}, { flaw: 'no-snapshot-cache' });
  for (const _ of upTo(3)) {
    const reply = await fetch(`${stack.gatewayUrls[0]}/snapshot`, { headers: { 'x-topic': 'final' } });
    expect(reply.headers.get('x-cache')).toBe('MISS');
  }
  await openViewer(stack.gatewayUrls[0], 'final');
  await stack.close();
  expect(reports.find(({ component }) => component === 'gateway-1').peakUnreadBytes).toBeGreaterThan(0);
  await expect(launch({}, { flaw: 'constructor' })).rejects.toThrow('match has no flaw "constructor"');
});

test("an exit that nobody asked for is a crash, and a failed start shows the log's tail", async () => {
  const { stack, named, crashes } = await launch();
  process.kill(named('gateway-1').pid(), 'SIGKILL');
  await eventually(() => crashes).toEqual([expect.stringMatching(/^gateway-1 was ended by SIGKILL/)]);
  const squatter = createServer().listen(Number(new URL(stack.gatewayUrls[0]).port), '127.0.0.1');
  onTestFinished(() => void squatter.close());
  await expect(named('gateway-1').start()).rejects.toThrow(/gateway-1 did not start.*Cannot listen on/s);
  expect(crashes).toHaveLength(1);
});

test('the gateways and the engine serve the standard metrics of their processes', async () => {
  const { named } = await launch();
  for (const name of ['gateway-1', 'engine'])
    expect(await (await fetch(`${named(name).url}/metrics`)).text()).toContain('process_cpu_seconds_total');
});
