import type { ComponentReport } from '../contract/stack.ts';
import { SUBJECTS } from '../contract/wire.ts';
import type { EngineDesign, Rules } from '../contract/workload.ts';
import { EventLog } from './event-log.ts';
import { FoldAudit } from './fold-audit.ts';
import { answerGateways } from './gateway-requests.ts';
import type { EngineMetrics } from './metrics.ts';
import type { Storage } from './storage.ts';
import { insist } from './streams.ts';
import type { Topic } from './topic.ts';
import { Topics } from './topics.ts';

const SETTLE_EVERY_MS = 250;
const SOUND_DESIGN: EngineDesign = { store: (_data, topic) => topic.append() };

export interface TopicsOptions {
  readonly replicas: number;
  latestOnly?: boolean;
  design?: ((sound: EngineDesign) => EngineDesign) | undefined;
  report(report: ComponentReport): void;
}

/** Rebuilds the topics from their log, and only then answers the gateways. */
export async function openLiveTopics(
  { nats, manager }: Storage,
  metrics: EngineMetrics,
  rules: Rules,
  options: TopicsOptions,
): Promise<{ topics: Topics; close(): void }> {
  const log = await insist(nats, () => EventLog.open(manager, options.replicas));
  const stored = await insist(nats, () => log.readEverything());

  function announce(topic: Topic, eventText: string): void {
    metrics.events.inc();
    audit.noteChange(topic.state);
    // Lost if NATS is away just now. Gateways then find it by catching up.
    nats.publish(SUBJECTS.live(topic.name), eventText);
  }

  const design = options.design?.(SOUND_DESIGN) ?? SOUND_DESIGN;
  const topics = new Topics({ log, rules, design, announce }, stored);
  const audit = new FoldAudit((diverged) => {
    metrics.foldChecks.inc();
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
