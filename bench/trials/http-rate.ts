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
/** Multiples of the bare client's rate. A run refuses a rate that it thinks out of reach, and is then asked for the next. */
const OFFERS = [3, 1.5, 1, 0.85, 0.75, 0.6, 0.4, 0.2];
const LEAST_RATIO = 0.7;

/** By the server's count, after a warm-up. It is 0 if the client ends without publishing. */
async function eventsPerSecond(server: Server, seconds: number, isRunning: () => boolean): Promise<number> {
  const published = async (): Promise<number> => (await server.counts()).published ?? 0;
  for (; (await published()) === 0; await sleep(50)) if (!isRunning()) return 0;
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
    if (bare === 0) throw new Error('The bare client published nothing.');
    const highest = await withServer(CELL, clientNode, async (setting, supervisor) => {
      for (const offered of OFFERS.map((times) => Math.round(times * bare))) {
        const publish = { url: publishUrl(setting, 'http'), at: '1s', rate: `${offered}/s` };
        const { isRunning } = startRun(setting, supervisor, { duration: `${seconds + 5}s`, publish });
        const reached = await eventsPerSecond(setting.server, seconds, isRunning);
        if (reached > 0) return { offered, reached };
      }
      throw new Error('Grandstand published nothing at any rate.');
    });
    rounds.push({ bare, ...highest, ratio: Math.floor((100 * highest.reached) / bare) / 100 });
  }
  console.table(rounds);
  const median = rounds.map(({ ratio }) => ratio).sort((a, b) => a - b)[(ROUNDS - 1) / 2] ?? 0;
  console.log(`The median ratio of events a second is ${median}, and the goal is at least ${LEAST_RATIO}.`);
  return median >= LEAST_RATIO;
}
