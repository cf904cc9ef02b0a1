import { setTimeout as sleep } from 'node:timers/promises';
import { type AmplificationSources, inputLoadsOf } from '../../contract/amplification-schema.ts';
import type { Doubt } from '../../contract/doubt.ts';
import { messageOf, StartError } from '../../contract/errors.ts';
import { getText } from '../../loadgen/http/call.ts';
import { amplificationOf } from './amplification.ts';
import { CounterGrowth } from './counter-growth.ts';
import type { OwnScenario } from './own-scenario.ts';
import type { AmplificationMeter } from './target.ts';

/** A restart of the target loses what it counted since the last reading, so readings are frequent. */
const READ_EVERY_MS = 1000;
const READ_WITHIN_MS = 5000;
const STAGES = ['inputs', 'betweenServers', 'toViewers'] as const;

/** Amplification in the user's own system: from the counters that the scenario names, or else as the run saw it. */
export function meterOwnAmplification(scenario: OwnScenario, sources: AmplificationSources): AmplificationMeter {
  const named = STAGES.filter((stage) => sources[stage] !== undefined);
  const endpoints = (sources.url ?? []).map((url) => ({
    url,
    counters: new Map(named.map((stage) => [stage, new CounterGrowth(sources[stage] ?? '')])),
  }));
  const inputLoads = inputLoadsOf(scenario);
  const stopping = new AbortController();
  let following: Promise<void> | undefined;

  /** Gives what went wrong at each endpoint that could not be read. */
  async function readAll(): Promise<{ key: string; error: string }[]> {
    const failures = endpoints.map(async ({ url, counters }, index) => {
      try {
        const page = await getText(url, { timeoutMs: READ_WITHIN_MS });
        for (const counter of counters.values()) counter.read(page);
        return [];
      } catch (error) {
        return [{ key: `amplification.url${endpoints.length > 1 ? `.${index}` : ''}`, error: messageOf(error) }];
      }
    });
    return (await Promise.all(failures)).flat();
  }

  /** A fault may well take an endpoint away for a time, so only the first and last readings must succeed. */
  async function follow(signal: AbortSignal): Promise<void> {
    while (await sleep(READ_EVERY_MS, true, { signal, ref: false }).catch(() => false)) await readAll();
  }

  function grown(stage: (typeof STAGES)[number]): number | null {
    const totals = endpoints.flatMap(({ counters }) => counters.get(stage)?.total ?? []);
    return totals.length > 0 ? totals.reduce((sum, total) => sum + total) : null;
  }

  return {
    async start() {
      const [failure] = await readAll();
      if (failure !== undefined) throw new StartError(`${failure.key} could not be read (${failure.error}).`);
      following = follow(stopping.signal);
    },
    async finish() {
      stopping.abort();
      await following;
      return [
        ...(await readAll()).map((failure): Doubt => ({ kind: 'amplificationUnread', ...failure })),
        ...named
          .filter((stage) => grown(stage) === null)
          .map((stage): Doubt => ({ kind: 'amplificationCounterMissing', stage, counter: sources[stage] })),
      ];
    },
    figures({ events, requests, deliveries }, spanMs) {
      const written = inputLoads.map((name) => (requests[name]?.count ?? 0) - (requests[name]?.failed ?? 0));
      const inputs = written.reduce((sum, count) => sum + count, events.accepted ?? 0);
      const toViewers = deliveries.delivered + (deliveries.duplicated ?? 0);
      const counted = Object.fromEntries(named.map((stage) => [stage, grown(stage)]));
      return amplificationOf({ inputs, betweenServers: null, toViewers, ...counted }, spanMs);
    },
    close: () => stopping.abort(),
  };
}
