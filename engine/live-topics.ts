import type { ComponentReport } from '../stack-api/component-report.ts';
import type { Rules } from '../stack-api/rules.ts';
import { SUBJECTS } from '../stack-api/wire.ts';
import type { EngineDesign } from '../stack-api/workload.ts';
import { EVENT_SUBJECTS, EventLog, STREAM } from './event-log.ts';
import { EventTexts } from './event-texts.ts';
import { FoldAudit } from './fold-audit.ts';
import { answerGateways } from './gateway-requests.ts';
import type { EngineMetrics } from './metrics.ts';
import { retryUntilDone } from './nats-connection.ts';
import { Receipts } from './receipts.ts';
import type { Storage } from './storage.ts';
import type { Topic } from './topic.ts';
import { Topics } from './topics.ts';

const SETTLE_EVERY_MS = 250;
const MEMORY_LIMITS: MemoryLimits = { ids: 50_000, eventBytes: 8_000_000 };
const SOUND_DESIGN: EngineDesign = { store: (_data, topic) => topic.append() };

/** How much of the newest part of the log stays in memory, for all topics together. */
export interface MemoryLimits {
  readonly ids: number;
  readonly eventBytes: number;
}

export interface TopicsOptions {
  latestOnly?: boolean;
  memoryLimits?: MemoryLimits;
  design?: ((sound: EngineDesign) => EngineDesign) | undefined;
  report(report: ComponentReport): void;
}

/** Rebuilds the topics from their log, and only then answers the gateways. */
export async function openLiveTopics(
  storage: Storage,
  metrics: EngineMetrics,
  rules: Rules,
  options: TopicsOptions,
): Promise<{ topics: Topics; close(): void }> {
  const { nats } = storage;
  await storage.ensureStream({ name: STREAM, subjects: [EVENT_SUBJECTS] });
  const log = new EventLog(storage.manager);

  function announce(topic: Topic, eventText: string): void {
    metrics.events.inc();
    audit.noteChange(topic.state);
    // The message is lost if NATS is away just now. Gateways then find the event by catching up.
    nats.publish(SUBJECTS.live(topic.name), eventText);
  }

  const design = options.design?.(SOUND_DESIGN) ?? SOUND_DESIGN;
  const { ids, eventBytes } = options.memoryLimits ?? MEMORY_LIMITS;
  const [texts, receipts] = [new EventTexts(log, eventBytes), new Receipts(ids)];
  const topics = new Topics({ log, texts, receipts, rules, design, announce });
  await retryUntilDone(nats, () => topics.restore());
  const audit = new FoldAudit((diverged) => {
    metrics.foldComparisons.inc();
    if (!diverged) return;
    metrics.foldDivergences.inc();
    options.report({ foldDivergences: 1 });
  });
  const settling = setInterval(() => topics.settle(), SETTLE_EVERY_MS);
  answerGateways(nats, topics, metrics, options.latestOnly ?? false);
  // The server has the subscriptions once it answers. If the link drops instead, reconnecting sends them again.
  await nats.flush().catch(() => undefined);
  return {
    topics,
    close() {
      clearInterval(settling);
      audit.close();
    },
  };
}
