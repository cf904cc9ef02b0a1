import type { Registry } from 'prom-client';
import { messageOf } from '../contract/errors.ts';
import { GATEWAY_PATHS, SNAPSHOT_HEADERS, TOPIC_PATTERN } from '../stack-api/wire.ts';
import type { SnapshotSource } from '../stack-api/workload.ts';
import { SnapshotAhead } from './snapshot-cache.ts';
import type { App, HttpRequest, HttpResponse } from './uwebsockets.ts';

const SEQUENCE_PATTERN = /^\d{0,15}$/;
const UNAVAILABLE = '503 Service Unavailable';

/** Plain numbers, since a whole audience may ask at once. */
export type SnapshotCounts = Record<'hit' | 'miss' | 'error', number>;

export interface Routes {
  readonly snapshots: SnapshotSource;
  readonly snapshotCounts: SnapshotCounts;
  readonly registry: Registry;
  isHealthy(): boolean;
}

interface Reply {
  readonly status?: string;
  readonly type?: string;
  readonly cache?: 'HIT' | 'MISS';
  readonly body: Uint8Array | string;
}

export function addHttpRoutes(app: App, routes: Routes): void {
  const { registry } = routes;
  app.get(GATEWAY_PATHS.snapshot, (response, request) => writeLater(response, snapshotReply(routes, request)));
  app.get(GATEWAY_PATHS.health, (response) =>
    write(response, routes.isHealthy() ? { body: 'ok\n' } : { status: UNAVAILABLE, body: 'NATS is away\n' }),
  );
  app.get(GATEWAY_PATHS.metrics, (response) =>
    writeLater(
      response,
      registry.metrics().then((body) => ({ type: registry.contentType, body }), refusalFor),
    ),
  );
  app.any('/*', (response) => write(response, { status: '404 Not Found', body: 'not found\n' }));
}

/** The request is valid only until the first `await`. */
async function snapshotReply({ snapshots, snapshotCounts }: Routes, request: HttpRequest): Promise<Reply> {
  const topic = request.getHeader(SNAPSHOT_HEADERS.topic);
  const atLeast = request.getHeader(SNAPSHOT_HEADERS.atLeast);
  const refuse = (reply: Reply): Reply => {
    snapshotCounts.error++;
    return reply;
  };
  if (!TOPIC_PATTERN.test(topic)) return refuse(badHeader(SNAPSHOT_HEADERS.topic, `match ${TOPIC_PATTERN.source}`));
  if (!SEQUENCE_PATTERN.test(atLeast)) return refuse(badHeader(SNAPSHOT_HEADERS.atLeast, 'be a whole number'));
  try {
    const { snapshot, fetched } = await snapshots(topic, Number(atLeast));
    snapshotCounts[fetched ? 'miss' : 'hit']++;
    return { type: 'application/json', cache: fetched ? 'MISS' : 'HIT', body: snapshot.body };
  } catch (error) {
    return refuse(refusalFor(error));
  }
}

function badHeader(name: string, rule: string): Reply {
  return { status: '400 Bad Request', body: `${name} must ${rule}\n` };
}

function refusalFor(error: unknown): Reply {
  const body = `${messageOf(error instanceof AggregateError ? error.errors[0] : error)}\n`;
  return { status: error instanceof SnapshotAhead ? '409 Conflict' : UNAVAILABLE, body };
}

/** The native build throws if a response is touched after its client has gone. */
function writeLater(response: HttpResponse, pending: Promise<Reply>): void {
  let isAborted = false;
  response.onAborted(() => {
    isAborted = true;
  });
  void pending.then((reply) => {
    if (!isAborted) response.cork(() => write(response, reply));
  });
}

function write(response: HttpResponse, { status, type = 'text/plain', cache, body }: Reply): void {
  if (status) response.writeStatus(status);
  response.writeHeader('content-type', type);
  if (cache) response.writeHeader(SNAPSHOT_HEADERS.cache, cache);
  response.end(body);
}
