import type { Msg, NatsConnection } from '@nats-io/transport-node';
import { messageOf } from '../contract/errors.ts';
import { type CatchUpRequest, SUBJECTS } from '../stack-api/wire.ts';
import { catchUp } from './catch-up.ts';
import type { EngineMetrics } from './metrics.ts';
import type { Topics } from './topics.ts';

/** Answers snapshot and catch-up requests from memory, so that neither waits for a writer or for JetStream. */
export function answerGateways(
  nats: NatsConnection,
  topics: Topics,
  metrics: EngineMetrics,
  latestOnly: boolean,
): void {
  function serve(kind: string, subject: string, answer: (request: Msg) => Uint8Array | string): void {
    const requests = metrics.gatewayRequests.labels({ kind });
    requests.inc(0);
    nats.subscribe(subject, {
      callback(failure, request): void {
        try {
          if (failure) throw failure;
          requests.inc();
          request.respond(answer(request));
        } catch (error) {
          console.error(`Could not answer a ${kind} request: ${messageOf(error)}`);
        }
      },
    });
  }

  const prefixLength = SUBJECTS.snapshot('').length;
  serve('snapshot', SUBJECTS.snapshot('*'), ({ subject }) =>
    topics.toRead(subject.slice(prefixLength)).state.snapshot(),
  );
  serve('catch_up', SUBJECTS.catchUp, (request) =>
    JSON.stringify(catchUp(request.json<CatchUpRequest>(), (topic) => topics.find(topic), latestOnly)),
  );
}
