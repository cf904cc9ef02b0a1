import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, vi } from 'vitest';
import { describeMachine } from '../../runner/machine/machine.ts';
import { planOwnTarget } from '../../runner/targets/own-plan.ts';
import { ownScenarioSchema } from '../../runner/targets/own-scenario.ts';
import { machineClockMs } from '../machine-clock.ts';
import { planGroups } from '../plan/plan-groups.ts';
import { Crowd } from '../worker/crowd.ts';
import { runWorker } from '../worker/run-worker.ts';
import { until } from './host.fixture.ts';
import { listen } from './servers.fixture.ts';

export const TRIALS = ['clean', 'cut', 'refusal', 'silent'] as const;
export type Trial = (typeof TRIALS)[number];

/** A server, and the two clients' ways to it. An `address` is the `host:port` of a proxy in front of the server. */
export interface ParitySetup {
  /** The server's `host:port`. */
  address: string;
  /** Sends the event to the topic. Sequences count from 1, with no gaps. */
  publish(event: { seq: number; ts: number }): unknown;
  /** Whether the server turns clients away from now on. */
  refuse(isRefusing: boolean): unknown;
  /** Starts the official client, which tells of each event's `seq` and of being refused. Returns how to stop it. */
  official(address: string, tell: { event(seq: number): void; refused(): void }): Stop | Promise<Stop>;
  /** A scenario's `target`. `fields` default to `seq` and `ts`, and the topic is named `final`. */
  target(address: string): object;
}
type Stop = () => unknown;

export interface ParityRules {
  /** The trials after which the official client does not come back. */
  staysAway?: readonly Trial[];
  /** How long to watch that neither does. It must be longer than the first wait before a retry. */
  watchMs?: number;
  trials?: readonly Trial[];
}

/** Runs one viewer in this process, on a real worker, until the test ends. `more` has further keys of the scenario. */
export async function startViewer(target: object, more: object = {}) {
  const scenario = ownScenarioSchema.parse({
    name: 'parity',
    duration: '10m',
    joinTimeout: '1m',
    topics: { name: 'final' },
    viewers: [{ name: 'one', count: 1, over: '0s' }],
    target: { fields: { sequence: 'seq', sentAt: 'ts' }, ...target },
    ...more,
  });
  const { planned, ...code } = await planOwnTarget(scenario, undefined, describeMachine());
  const plan = {
    ...code,
    runId: 'run',
    seed: 1,
    durationMs: scenario.duration,
    drainMs: 0,
    joinTimeoutMs: scenario.joinTimeout,
    workers: 1,
    traced: true,
    sourceAddresses: [],
    groups: planGroups(scenario, new Map()),
    topics: scenario.topics,
    target: planned,
    origin: 'sightings',
    bodies: [],
  };
  /** `steps` is the worker's whole trace, and `events` and `causes` are taken from it. */
  const seen = { steps: [], events: [] as number[], causes: [] as string[] };
  const begin = vi.spyOn(Crowd.prototype, 'begin');
  let tell: (message: object) => void;
  // Only the end of its process closes a worker's epoll layer.
  vi.stubEnv('GRANDSTAND_SOCKETS', 'portable');
  await new Promise((resolve, reject) => {
    const send = ({ type, step, reason }) => {
      if (type === 'ready') resolve(undefined);
      if (type === 'broken') reject(new Error(reason));
      if (type !== 'trace') return;
      seen.steps.push(step);
      if (step.type === 'message') seen.events.push(...step.events.map(({ sequence }) => sequence));
      if (step.type === 'failed') seen.causes.push(step.cause);
    };
    void runWorker({ send, onMessage: (handler) => (tell = handler) }, async () => ({}));
    tell({ type: 'plan', plan, worker: 0 });
  });
  tell({ type: 'start', atMachineMs: machineClockMs(), atEpochMs: Date.now() });
  onTestFinished(() => {
    tell({ type: 'settle', interrupted: true });
    // A real worker's process ends here. This one's viewer would go on reconnecting.
    for (const crowd of new Set(begin.mock.contexts.splice(0))) crowd.dismiss(0, 0);
    vi.unstubAllEnvs();
  });
  return seen;
}

async function startProxy(address: string) {
  const { hostname, port } = new URL(`tcp://${address}`);
  const links: net.Socket[][] = [];
  let opening = Promise.resolve();
  const server = net.createServer({ noDelay: true }, async (near) => {
    near.on('error', () => {});
    await opening;
    if (near.destroyed) return;
    const far = net.connect({ host: hostname, port: Number(port), noDelay: true }).on('error', () => {});
    const link = [near, far];
    links.push(link);
    near.pipe(far).pipe(near);
    for (const socket of link) {
      socket.on('close', () => {
        if (links.includes(link)) for (const end of link) end.destroySoon();
      });
    }
    fars.push(far);
  });
  const fars: net.Socket[] = [];
  onTestFinished(() => {
    for (const far of fars) far.destroy();
  });
  return {
    address: await listen(server),
    /** Cuts or silences the connections that there are. New ones wait until `healed` resolves. */
    break(isSilent: boolean, healed: Promise<void>) {
      opening = healed;
      for (const socket of links.splice(0).flat()) {
        if (isSilent) socket.unpipe().resume().allowHalfOpen = true;
        else socket.destroy();
      }
    },
  };
}

async function runTrial(trial: Trial, setup: ParitySetup, { staysAway = [], watchMs = 1500 }: ParityRules) {
  const proxy = await startProxy(setup.address);
  const official = { events: [] as number[], isRefused: false };
  if (trial === 'refusal') await setup.refuse(true);
  const viewer = await startViewer(setup.target(proxy.address));
  const stop = await setup.official(proxy.address, {
    event: (seq) => official.events.push(seq),
    refused: () => (official.isRefused = true),
  });
  onTestFinished(async () => void (await stop()));

  let newest = 0;
  const named = new Map<number, string>();
  /** Events with no name only find out when both are subscribed, and are not compared. */
  async function publish(name?: string) {
    const seq = ++newest;
    if (name !== undefined) named.set(seq, name);
    await setup.publish({ seq, ts: Date.now() });
    return seq;
  }
  function expectBothHave(seq: number) {
    const has = {
      viewer: viewer.events.some((got) => got >= seq),
      official: official.events.some((got) => got >= seq),
    };
    expect(has, `${trial}, with the causes [${viewer.causes}]`).toEqual({ viewer: true, official: true });
  }
  async function publishToBoth(name: string) {
    const first = newest + 1;
    await vi.waitFor(() => publish().then(() => expectBothHave(first)), { timeout: 30_000, interval: 100 });
    const seq = await publish(name);
    await until(() => expectBothHave(seq));
  }

  if (trial === 'refusal') {
    await until(() => expect([viewer.causes.length > 0, official.isRefused], 'both are refused').toEqual([true, true]));
    await setup.refuse(false);
  } else await publishToBoth('before');
  if (trial === 'cut' || trial === 'silent') {
    let heal: () => void;
    proxy.break(trial === 'silent', new Promise((resolve) => (heal = resolve)));
    await publish('during');
    // A server may answer a publish before it has sent the event on.
    await sleep(200);
    heal();
  }
  if (staysAway.includes(trial)) {
    await sleep(watchMs);
    await publish('after');
    await sleep(200);
  } else await publishToBoth('after');

  const namesOf = (events: number[]) => events.flatMap((seq) => named.get(seq) ?? []);
  const events = namesOf(official.events);
  expect(namesOf(viewer.events), trial).toEqual(events);
  expect(events.includes('after'), `${trial}: the official client came back`).toBe(!staysAway.includes(trial));
  return { events, causes: viewer.causes, steps: viewer.steps };
}

/**
 * Puts a protocol's official client and a viewer through each trial, and expects both to end with the same events: of
 * those published `before`, `during` and `after` the trouble. In `refusal` the server turns both away at first and then
 * relents. The trials run side by side, each on a setup of its own, so the test itself must not be concurrent.
 * Gives, for each trial, the names of the events that came and the causes of the viewer's failures.
 */
export async function expectParity(setUp: (trial: Trial) => Promise<ParitySetup>, rules: ParityRules = {}) {
  const run = async (trial: Trial) => [trial, await runTrial(trial, await setUp(trial), rules)] as const;
  return Object.fromEntries(await Promise.all((rules.trials ?? TRIALS).map(run)));
}
