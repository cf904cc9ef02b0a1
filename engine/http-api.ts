import type { IncomingMessage, OutgoingHttpHeaders, RequestListener } from 'node:http';
import { messageOf } from '../contract/errors.ts';
import { ENGINE_PATHS, GATEWAY_PATHS, type Receipt, TOPIC_PATTERN } from '../contract/wire.ts';
import { Rejection } from '../contract/workload.ts';
import type { EngineMetrics } from './metrics.ts';
import { Refusal } from './refusal.ts';
import { readSubmission } from './submission.ts';
import type { Topics } from './topics.ts';

interface Answer {
  readonly status: number;
  readonly body: string | Buffer;
  readonly headers?: OutgoingHttpHeaders;
}

/** What a path does, by method. */
type Resource = Record<string, () => Promise<Answer>>;

function json(value: unknown, status: number = 200): Answer {
  return { status, body: JSON.stringify(value) };
}

function failure(error: unknown): Answer {
  if (error instanceof Refusal) return json({ field: error.field, error: error.message }, error.status);
  if (error instanceof Rejection) return json({ field: error.field, error: error.message }, 422);
  console.error(error);
  return json({ field: 'engine', error: messageOf(error) }, 500);
}

function checked(topic: string): string {
  if (TOPIC_PATTERN.test(topic)) return topic;
  throw new Refusal(400, 'topic', 'A topic is 1 to 64 letters, digits, hyphens and underscores.');
}

/** The scorer's API, and the engine's health and metrics. */
export function httpApi(topics: Topics, metrics: EngineMetrics): RequestListener {
  async function accept(topic: string, request: IncomingMessage): Promise<Answer> {
    const submission = await readSubmission(request);
    const receipt: Receipt = { sequence: await topics.toWrite(checked(topic)).submit(submission) };
    return json(receipt);
  }

  async function submit(topic: string, request: IncomingMessage): Promise<Answer> {
    const stopTimer = metrics.submitSeconds.startTimer();
    const answer = await accept(topic, request).catch(failure);
    stopTimer();
    metrics.submissions.inc({ status: answer.status });
    return answer;
  }

  async function exposition(): Promise<Answer> {
    const { registry } = metrics;
    metrics.topics.set(topics.size);
    return { status: 200, body: await registry.metrics(), headers: { 'content-type': registry.contentType } };
  }

  function resourceOf(request: IncomingMessage): Resource {
    const [path = ''] = (request.url ?? '').split('?');
    const topic = path.split('/')[2] ?? '';
    switch (path) {
      case ENGINE_PATHS.events(topic):
        return {
          POST: () => submit(topic, request),
          GET: async () => json(await topics.toRead(checked(topic)).readAfresh()),
        };
      case ENGINE_PATHS.snapshot(topic):
        return { GET: async () => ({ status: 200, body: topics.toRead(checked(topic)).state.snapshot() }) };
      case GATEWAY_PATHS.health:
        return { GET: async () => json({ status: 'ok' }) };
      case GATEWAY_PATHS.metrics:
        return { GET: exposition };
      default:
        throw new Refusal(404, 'path', `There is nothing at ${path}. Events go to ${ENGINE_PATHS.events('<topic>')}.`);
    }
  }

  async function answer(request: IncomingMessage): Promise<Answer> {
    const resource = resourceOf(request);
    const handle = resource[request.method ?? ''];
    if (handle) return handle();
    const allow = Object.keys(resource).join(', ');
    return { ...failure(new Refusal(405, 'method', `This path takes ${allow}.`)), headers: { allow } };
  }

  return async (request, response) => {
    const { status, body, headers } = await answer(request).catch(failure);
    response.writeHead(status, {
      'content-type': 'application/json',
      'content-length': Buffer.byteLength(body),
      ...headers,
    });
    response.end(body);
  };
}
