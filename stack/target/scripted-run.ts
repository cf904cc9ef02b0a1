import { setTimeout as sleep } from 'node:timers/promises';
import { getJson } from '../../loadgen/http/call.ts';
import type { EventRecord } from '../../loadgen/ledger/event-record.ts';
import { digestOf } from '../../loadgen/reading/pictures.ts';
import type { Rules } from '../../stack-api/rules.ts';
import { ENGINE_PATHS, type WireEvent } from '../../stack-api/wire.ts';
import type { StackScenario } from '../scenario/stack-scenario.ts';
import { openStackFeed, SUBMISSION_SHAPE } from './stack-feed.ts';
import type { Traffic } from './stack-traffic.ts';
import type { WorkloadRun } from './workload-run.ts';

const READ_TIMEOUT_MS = 60_000;
/** A cluster that has just been healed may still be choosing its leader. */
const READ_ATTEMPTS = 10;

async function readLog(url: string): Promise<WireEvent[]> {
  for (let attempt = 1; ; attempt++) {
    try {
      return (await getJson(url, { timeoutMs: READ_TIMEOUT_MS })) as WireEvent[];
    } catch (error) {
      if (attempt === READ_ATTEMPTS) throw error;
      await sleep(300);
    }
  }
}

/**
 * For a workload whose events the harness publishes. When the run is over each topic's log is read afresh, to fold it
 * whole and to compare it with the engine's receipts.
 */
export async function openScriptedRun(
  scenario: StackScenario,
  rules: Rules,
  traffic: Traffic,
  engineUrl: string,
): Promise<WorkloadRun> {
  const feed = await openStackFeed(scenario, traffic, engineUrl);
  const receipts: EventRecord[] = [];
  const logs: Promise<WireEvent[]>[] = [];
  const logOf = (topic: number) => (logs[topic] ??= readLog(engineUrl + ENGINE_PATHS.events(feed.topicName(topic))));
  /** This is null until the logs have been compared with the receipts. */
  let logMismatches: number | null = null;

  return {
    feed,
    bodies: [SUBMISSION_SHAPE],
    onPublished: (record) => void receipts.push(record),
    async truth(topic) {
      const history = (await logOf(topic)).map(({ data }) => data);
      const digests = new Map<number, string>();
      const digestAt = (sequence: number): string => {
        const digest = digests.get(sequence) ?? digestOf(rules.fold(history.slice(0, sequence)));
        digests.set(sequence, digest);
        return digest;
      };
      return { digest: digestAt(history.length), digestAt };
    },
    // An event is known by its timestamp, which is the run's start plus when it was due.
    async auditLog(startEpochMs) {
      let mismatches = 0;
      const acknowledged = new Map<string, number>();
      for (const { topic, sequence, dueAtMs } of receipts) {
        const sentAt = startEpochMs + dueAtMs;
        acknowledged.set(`${topic} ${sentAt}`, (acknowledged.get(`${topic} ${sentAt}`) ?? 0) + 1);
        if ((await logOf(topic))[sequence - 1]?.sentAt !== sentAt) mismatches++;
      }
      for (const topic of traffic.topics.keys()) {
        for (const { sentAt } of await logOf(topic)) {
          // One that was never acknowledged may still have landed, but only once.
          const allowed = acknowledged.get(`${topic} ${sentAt}`) ?? 1;
          if (allowed <= 0) mismatches++;
          acknowledged.set(`${topic} ${sentAt}`, allowed - 1);
        }
      }
      logMismatches = mismatches;
      return rules.fold((await logOf(0)).map(({ data }) => data));
    },
    logMismatches: () => logMismatches,
    close: () => feed.publisher.close(),
  };
}
