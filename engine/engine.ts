import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsConnection } from '@nats-io/transport-node';
import { messageOf } from '../contract/errors.ts';
import type { ComponentReport } from '../contract/stack.ts';
import { SUBJECTS } from '../contract/wire.ts';
import type { EngineDesign, Rules } from '../contract/workload.ts';
import { EventLog, type StoredEntry } from './event-log.ts';
import { FoldAudit } from './fold-audit.ts';
import { answerGateways } from './gateway-requests.ts';
import { httpApi } from './http-api.ts';
import { engineMetrics } from './metrics.ts';
import { connectForGood } from './nats-connection.ts';
import type { Topic } from './topic.ts';
import { Topics } from './topics.ts';

const REOPEN_WAIT_MS = 100;
const SETTLE_EVERY_MS = 250;
/** How long a closing engine gives the submissions under way. An append has timed out by then. */
const CLOSE_GRACE_MS = 1500;

const SOUND_DESIGN: EngineDesign = { store: (_data, topic) => topic.append() };

export interface EngineOptions {
  host: string;
  /** 0 takes any free port. */
  port: number;
  natsUrls: string[];
  replicas: number;
  rules: Rules;
  design?: ((sound: EngineDesign) => EngineDesign) | undefined;
  report(report: ComponentReport): void;
}

export interface Engine {
  port: number;
  close(): Promise<void>;
}

/** Waits for as long as JetStream has no leader, and logs each new reason for the wait. */
async function recoverLog(nats: NatsConnection, replicas: number): Promise<{ log: EventLog; stored: StoredEntry[] }> {
  let lastReason = '';
  for (;;) {
    try {
      const log = await EventLog.open(nats, replicas);
      return { log, stored: await log.readEverything() };
    } catch (error) {
      if (nats.isClosed()) throw error;
      const reason = messageOf(error);
      if (reason !== lastReason) console.error(`Waiting for the log: ${reason}`);
      lastReason = reason;
      await sleep(REOPEN_WAIT_MS);
    }
  }
}

async function stopServing(server: Server): Promise<void> {
  const cutOff = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS);
  await new Promise((resolve) => server.close(resolve));
  clearTimeout(cutOff);
}

/** Resolves once the state is rebuilt from the log. Nothing is answered before then, on HTTP or on NATS. */
export async function startEngine(options: EngineOptions): Promise<Engine> {
  const nats = await connectForGood(options.natsUrls);
  const { log, stored } = await recoverLog(nats, options.replicas);
  const metrics = engineMetrics();
  const audit = new FoldAudit((diverged) => {
    metrics.foldChecks.inc();
    if (!diverged) return;
    metrics.foldDivergences.inc();
    options.report({ foldDivergences: 1 });
  });
  const server = createServer();
  // A scorer's connection is idle between events, and closing it races with the next one.
  server.keepAliveTimeout = 0;
  let settling: NodeJS.Timeout | undefined;

  function announce(topic: Topic, eventText: string): void {
    metrics.events.inc();
    audit.noteChange(topic.state);
    // Lost if NATS is away just now. Gateways then find it by catching up.
    nats.publish(SUBJECTS.live(topic.name), eventText);
  }

  async function close(): Promise<void> {
    clearInterval(settling);
    await stopServing(server);
    audit.close();
    await nats.close();
  }

  try {
    const design = options.design?.(SOUND_DESIGN) ?? SOUND_DESIGN;
    const topics = new Topics({ log, rules: options.rules, design, announce }, stored);
    settling = setInterval(() => topics.settle(), SETTLE_EVERY_MS);
    answerGateways(nats, topics, metrics);
    // The server has the subscriptions once it answers. If the link drops instead, reconnecting sends them again.
    await nats.flush().catch(() => undefined);
    server.on('request', httpApi(topics, metrics)).listen(options.port, options.host);
    await once(server, 'listening');
  } catch (error) {
    await close();
    throw error;
  }
  return { port: (server.address() as AddressInfo).port, close };
}
