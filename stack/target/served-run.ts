import { formatMs } from '../../contract/format.ts';
import { retryUntilDone } from '../../engine/nats-connection.ts';
import { Storage } from '../../engine/storage.ts';
import { Pictures } from '../../loadgen/reading/pictures.ts';
import type { WireEvent } from '../../stack-api/wire.ts';
import type { ServedWorkload } from '../../stack-api/workload.ts';
import type { Stack } from '../processes/launcher.ts';
import { outlineOf, settingOf } from '../processes/workload-setting.ts';
import type { StackScenario } from '../scenario/stack-scenario.ts';
import type { WorkloadRun } from './workload-run.ts';

/**
 * For a workload that publishes by itself. The ledger only watches it, so its events, heads and states are read at the
 * end from the system's own log, which no gateway or viewer had a part in.
 */
export async function openServedRun(
  scenario: StackScenario,
  workload: ServedWorkload,
  { engineUrl, inside }: Stack,
  runId: string,
): Promise<WorkloadRun> {
  if (inside === undefined) throw new Error('This workload needs a stack that the run starts itself.');
  const setting = settingOf(outlineOf(scenario, runId));
  const storage = await Storage.connect(inside);
  const pictures = new Pictures(workload.viewer, setting.topics.length);
  const events = new Map<string, WireEvent[]>();
  let position = 0;

  async function readOn(): Promise<void> {
    position = await retryUntilDone(storage.nats, () => storage.readTopics(position, events));
  }
  const eventsOf = (topic = ''): WireEvent[] => events.get(topic) ?? [];
  const stateOf = (topic: string | undefined, through?: number): unknown => {
    const history = eventsOf(topic).slice(0, through);
    return workload.rules.fold(history.map(({ data }) => data));
  };

  return {
    feed: undefined,
    bodies: [],
    load: {
      requests: scenario.requests,
      checks: workload.checks,
      baseUrl: engineUrl,
      options: setting.options,
      heldMs: workload.holdsChanges ? setting.publishEveryMs : 0,
    },
    logged: true,
    onPublished: () => undefined,
    async auditLoad(audit, startEpochMs) {
      await workload.audit({
        ...audit,
        ...setting,
        log: (name) => storage.log(name),
        store: () => storage.store(),
        redis: () => storage.redis(),
        urlOf: (service) => inside.urls[service] ?? '',
        topicEvents: eventsOf,
        runTimeOf: (epochMs) => formatMs(epochMs - startEpochMs),
        async topicStates() {
          await readOn();
          return new Map(setting.topics.map((topic) => [topic, stateOf(topic)]));
        },
      });
      await readOn();
      return setting.topics.flatMap((name, topic) =>
        eventsOf(name).map(({ sequence, sentAt }) => {
          const atMs = sentAt - startEpochMs;
          const times = { dueAtMs: atMs, publishedAtMs: atMs, acceptedAtMs: atMs, lagMs: 0 };
          return { topic, author: '', sequence, ...times, certain: true };
        }),
      );
    },
    async truth(index) {
      // Without the log, every viewer would be compared with an empty topic and blamed.
      if (position === 0) await readOn();
      const topic = setting.topics[index];
      const digestAt = (throughSequence: number): string =>
        pictures.truthIn({ topic, throughSequence, state: stateOf(topic, throughSequence) });
      return { digest: digestAt(eventsOf(topic).length), digestAt };
    },
    auditLog: async () => stateOf(setting.topics[0]),
    logMismatches: () => null,
    close: () => storage.close(),
  };
}
