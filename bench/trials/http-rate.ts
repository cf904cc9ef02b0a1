import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { BASE } from '../cost/cells.ts';
import { withServer } from '../cost/measure.ts';
import type { Server } from '../cost/servers/server.ts';
import { publishUrl, startRun, type TrialFlags } from './whole-run.ts';

const BARE_CLIENT = fileURLToPath(new URL('bare-publisher.js', import.meta.url));
const CELL = { ...BASE, viewers: 1 };
const ROUNDS = 3;
const WARM_UP_MS = 2000;
/** The run is asked for this many times the bare client's rate, so that its publisher never waits for an event. */
const OFFERED = 3;
const LEAST_RATIO = 0.7;

/** By the server's count, after a warm-up. */
async function eventsPerSecond(server: Server, seconds: number, isRunning: () => boolean): Promise<number> {
  const published = async (): Promise<number> => (await server.counts()).published ?? 0;
  for (; (await published()) === 0; await sleep(50))
    if (!isRunning()) throw new Error('The client ended without publishing.');
  await sleep(WARM_UP_MS);
  const from = { events: await published(), atMs: performance.now() };
  await sleep(1000 * seconds);
  return Math.round((1000 * ((await published()) - from.events)) / (performance.now() - from.atMs));
}

/** The HTTP publisher's highest rate in a whole run, against a client that does nothing but post. They take turns. */
export async function httpRate({ clientNode, seconds = 3 }: TrialFlags): Promise<boolean> {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const bare = await withServer(CELL, clientNode, (setting, supervisor) => {
      const child = supervisor.spawn(clientNode, [BARE_CLIENT, publishUrl(setting, 'http')], { stdio: 'inherit' });
      return eventsPerSecond(setting.server, seconds, () => child.exitCode === null && child.signalCode === null);
    });
    const grandstand = await withServer(CELL, clientNode, (setting, supervisor) => {
      const publish = { url: publishUrl(setting, 'http'), at: '1s', rate: `${OFFERED * bare}/s` };
      const { isRunning } = startRun(setting, supervisor, { duration: `${seconds + 5}s`, publish });
      return eventsPerSecond(setting.server, seconds, isRunning);
    });
    rounds.push({ bare, grandstand, ratio: Math.floor((100 * grandstand) / bare) / 100 });
  }
  console.table(rounds);
  const median = rounds.map(({ ratio }) => ratio).sort((a, b) => a - b)[(ROUNDS - 1) / 2] ?? 0;
  console.log(`The median ratio of events a second is ${median}, and the goal is at least ${LEAST_RATIO}.`);
  return median >= LEAST_RATIO;
}
