import { randomUUID } from 'node:crypto';
import { connect } from '@nats-io/transport-node';
import { afterAll, afterEach, expect, it } from 'vitest';
import { startTestNats } from '../../stack/processes/nats.fixture.ts';
import { serveOneController } from './agent.ts';
import { reserveAgents } from './reserve-agents.ts';

const server = await startTestNats();
afterAll(() => server.close());
const connections = [];
afterEach(() => Promise.all(connections.splice(0).map((nats) => nats.close())));

async function dial() {
  connections.push(await connect({ servers: server.url, reconnect: false }));
  return connections.at(-1);
}

/** An agent whose workers only note what they are sent. */
async function startAgent(name: string, more = {}, waitOver = undefined) {
  const nats = await dial();
  const sent = [];
  const modules = [];
  const limits = { platform: 'linux', cores: 2, memoryBytes: 1e9, openFiles: 1000, sourcePorts: 1000 };
  const offer = { id: randomUUID(), name, version: '1', host: '', allowsCode: false, ...limits, ...more };
  const openWorkerHost = () => ({
    startWorker: () => ({ send: (message) => sent.push(message), onMessage() {}, onLost() {} }),
    saveModule: (source) => `module-${modules.push(source)}`,
    close: async () => {},
  });
  const over = serveOneController(nats, {
    offer,
    signal: new AbortController().signal,
    waitOver,
    builtInCode: new Map([['match', 'file:///installed.js']]),
    openWorkerHost,
    onRun() {},
  });
  await nats.flush();
  return { sent, modules, over };
}

const reserve = async (agents: number, waitMs = 60_000) =>
  reserveAgents(await dial(), { agents, version: '1', waitMs });

it('gives no agent to two controllers', async () => {
  for (const name of ['a', 'b', 'c', 'd']) await startAgent(name);
  const reserved = (await Promise.all([reserve(2), reserve(2)])).flat();
  expect(reserved.map(({ offer }) => offer.name).sort()).toEqual(['a', 'b', 'c', 'd']);
  await expect(reserve(1, 1)).rejects.toThrow('0 of 1 agents are free');
});

it('keeps an agent whose wait ends after it was reserved', async () => {
  const waitOver = new AbortController();
  const agent = await startAgent('a', {}, waitOver.signal);
  const [reserved] = await reserve(1);
  waitOver.abort();
  reserved.addWorker(0, () => {}).send({ type: 'plan', plan: { target: {} }, worker: 0 });
  reserved.release();
  expect(await agent.over).toEqual({ plan: { target: {} }, trouble: undefined });
});

it('refuses an agent of another version, and names it', async () => {
  await startAgent('old', { version: '0.9', cores: undefined });
  const stop = new AbortController();
  const onWait = (state) => state.includes('old is refused: it runs Grandstand 0.9, not 1') && stop.abort();
  const reserving = reserveAgents(await dial(), {
    agents: 1,
    version: '1',
    waitMs: 60_000,
    signal: stop.signal,
    onWait,
  });
  await expect(reserving).rejects.toThrow('aborted');
});

it.for([
  [{ scenarioFile: 'elsewhere.ts' }, '--allow-code'],
  [{ builtIn: 'constructor' }, 'no built-in code named "constructor"'],
  [{ moduleUrl: 'file:///elsewhere.js' }, '--allow-code'],
])('starts no worker for %o, even if the controller insists', async ([code, words]) => {
  const agent = await startAgent('a');
  const [reserved] = await reserve(1);
  const worker = reserved.addWorker(0, () => {});
  const lost = new Promise((resolve) => worker.onLost(resolve));
  reserved.sendModule({ extension: '.ts', text: '' });
  worker.send({ type: 'plan', plan: { target: {}, code }, worker: 0 });
  expect(await lost).toContain(words);
  expect([agent.sent, agent.modules]).toEqual([[], []]);
});

it("runs the module that it was sent and not the plan's path, and tells workers the clock error first", async () => {
  const agent = await startAgent('a', { allowsCode: true });
  const [reserved] = await reserve(1);
  const worker = reserved.addWorker(0, () => {});
  reserved.sendModule({ extension: '.ts', text: '' });
  worker.send({ type: 'plan', plan: { target: {}, code: { scenarioFile: 'elsewhere.ts' } }, worker: 0 });
  await reserved.measureClock();
  worker.send({ type: 'start', atMachineMs: 5000, atEpochMs: 7 });
  reserved.release();
  await agent.over;
  const [{ plan }, { errorMs }, start] = agent.sent;
  expect(plan.code).toEqual({ scenarioFile: 'module-1' });
  // Both ends are on one clock, so any offset that was found is error.
  expect(Math.abs(start.atMachineMs - 5000)).toBeLessThanOrEqual(errorMs + 0.01);
});
