import type { NatsConnection } from '@nats-io/transport-node';
import { StartError } from '../../contract/errors.ts';
import { parseJson } from '../../loadgen/reading/fields.ts';
import { ControllerSession, type Outcome, type SessionSettings } from './controller-session.ts';
import { type Offer, RESERVED, reservationSchema, SUBJECTS } from './messages.ts';

export interface AgentSettings extends Pick<SessionSettings, 'builtInCode' | 'openWorkerHost' | 'onRun'> {
  readonly offer: Offer;
  readonly signal: AbortSignal;
  /** Withdraws the offer. It has no effect once a controller has reserved the agent. */
  readonly waitOver?: AbortSignal;
}

/**
 * Offers this machine until one controller reserves it, and serves that controller to the end. Gives nothing if either
 * signal or the loss of NATS comes first.
 */
export function serveOneController(nats: NatsConnection, settings: AgentSettings): Promise<Outcome | undefined> {
  const { offer, signal, waitOver } = settings;
  return new Promise((resolve, reject) => {
    let session: ControllerSession | undefined;
    const refused = (error: Error): void => reject(new StartError(`NATS refused this agent: ${error.message}`));
    const subscriptions = [
      nats.subscribe(SUBJECTS.reserve(offer.id), {
        callback(error, request) {
          if (error) return refused(error);
          const reservation = reservationSchema.safeParse(parseJson(request.string())).data;
          if (session !== undefined || reservation?.version !== offer.version) return void request.respond('refused');
          session = new ControllerSession(nats, {
            ...settings,
            lineId: reservation.lineId,
            allowsCode: offer.allowsCode,
          });
          session.over.then(finish, reject);
          request.respond(RESERVED);
        },
      }),
      nats.subscribe(SUBJECTS.discover, {
        callback(error, request) {
          if (error) refused(error);
          else if (session === undefined) request.respond(JSON.stringify(offer));
        },
      }),
    ];

    function finish(outcome?: Outcome): void {
      signal.removeEventListener('abort', stop);
      waitOver?.removeEventListener('abort', withdraw);
      for (const subscription of subscriptions) subscription.unsubscribe();
      resolve(outcome);
    }

    function stop(): void {
      if (session === undefined) finish();
      else session.quit(signal.aborted ? 'it was told to stop' : 'the connection to NATS was lost');
    }

    function withdraw(): void {
      if (session === undefined) finish();
    }

    waitOver?.addEventListener('abort', withdraw);
    if (waitOver?.aborted) withdraw();
    signal.addEventListener('abort', stop);
    if (signal.aborted) stop();
    void nats.closed().then(stop);
  });
}
