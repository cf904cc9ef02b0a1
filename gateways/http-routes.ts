import type { Registry } from 'prom-client';
import { messageOf } from '../contract/errors.ts';
import { GATEWAY_PATHS, SNAPSHOT_HEADERS, TOPIC_PATTERN } from '../stack-api/wire.ts';
import type { SnapshotSource } from '../stack-api/workload.ts';
import type { Reply, Route } from './server.ts';
import { SnapshotAhead } from './snapshot-cache.ts';

const SEQUENCE_PATTERN = /^\d{0,15}$/;
const HIT_HEADERS = { 'content-type': 'application/json', [SNAPSHOT_HEADERS.cache]: 'HIT' };
const MISS_HEADERS = { ...HIT_HEADERS, [SNAPSHOT_HEADERS.cache]: 'MISS' };

/** These are plain numbers and not prom-client counters, since a whole audience may ask at once. */
export type SnapshotCounts = Record<'hit' | 'miss' | 'error', number>;

export interface RouteParts {
  readonly snapshots: SnapshotSource;
  readonly snapshotCounts: SnapshotCounts;
  readonly registry: Registry;
  isHealthy(): boolean;
}

function text(status: number, body: string, type: string = 'text/plain'): Reply {
  return { status, headers: { 'content-type': type }, body };
}

function failure(error: unknown): Reply {
  const body = `${messageOf(error instanceof AggregateError ? error.errors[0] : error)}\n`;
  return text(error instanceof SnapshotAhead ? 409 : 503, body);
}

export function httpRoutes({ snapshots, snapshotCounts, registry, isHealthy }: RouteParts): Map<string, Route> {
  function refuse(reply: Reply): Reply {
    snapshotCounts.error++;
    return reply;
  }
  const badHeader = (name: string, rule: string): Reply => refuse(text(400, `${name} must ${rule}\n`));

  const snapshotRoute: Route = async (header) => {
    const topic = header(SNAPSHOT_HEADERS.topic);
    const atLeast = header(SNAPSHOT_HEADERS.atLeast);
    if (!TOPIC_PATTERN.test(topic)) return badHeader(SNAPSHOT_HEADERS.topic, `match ${TOPIC_PATTERN.source}`);
    if (!SEQUENCE_PATTERN.test(atLeast)) return badHeader(SNAPSHOT_HEADERS.atLeast, 'be a whole number');
    try {
      const { snapshot, fetched } = await snapshots(topic, Number(atLeast));
      snapshotCounts[fetched ? 'miss' : 'hit']++;
      return { status: 200, headers: fetched ? MISS_HEADERS : HIT_HEADERS, body: snapshot.body };
    } catch (error) {
      return refuse(failure(error));
    }
  };
  return new Map<string, Route>([
    [GATEWAY_PATHS.snapshot, snapshotRoute],
    [GATEWAY_PATHS.health, async () => (isHealthy() ? text(200, 'ok\n') : text(503, 'NATS is away\n'))],
    [GATEWAY_PATHS.metrics, () => registry.metrics().then((body) => text(200, body, registry.contentType), failure)],
  ]);
}
