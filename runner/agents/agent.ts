import type { NatsConnection } from '@nats-io/transport-node';
import { StartError } from '../../contract/errors.ts';
import { parseJson } from '../../loadgen/reading/fields.ts';
import { Engagement, type EngagementSettings, type Outcome } from './engagement.ts';
import { HIRED, hireSchema, type Offer, SUBJECTS } from './messages.ts';

export interface AgentSettings extends Pick<EngagementSettings, 'workloads' | 'openWorkshop' | 'onRun'> {
  readonly offer: Offer;
  readonly signal: AbortSignal;
  /** Ends the offer, but not the work for a controller that has taken it. */
  readonly patience?: AbortSignal;
}

/**
 * Offers this machine until one controller hires it, and serves that controller to the end. Gives nothing if either
 * signal or the loss of NATS comes first.
 */
export function serveOneController(nats: NatsConnection, settings: AgentSettings): Promise<Outcome | undefined> {
  const { offer, signal, patience } = settings;
  return new Promise((resolve, reject) => {
    let engagement: Engagement | undefined;
    const refused = (error: Error): void => reject(new StartError(`NATS refused this agent: ${error.message}`));
    const subscriptions = [
      nats.subscribe(SUBJECTS.hire(offer.id), {
        callback(error, request) {
          if (error) return refused(error);
          const hire = hireSchema.safeParse(parseJson(request.string())).data;
          if (engagement !== undefined || hire?.version !== offer.version) return void request.respond('refused');
          engagement = new Engagement(nats, { ...settings, lineId: hire.lineId, allowsCode: offer.allowsCode });
          engagement.over.then(finish, reject);
          request.respond(HIRED);
        },
      }),
      nats.subscribe(SUBJECTS.rollCall, {
        callback(error, request) {
          if (error) refused(error);
          else if (engagement === undefined) request.respond(JSON.stringify(offer));
        },
      }),
    ];

    function finish(outcome?: Outcome): void {
      signal.removeEventListener('abort', stop);
      patience?.removeEventListener('abort', withdraw);
      for (const subscription of subscriptions) subscription.unsubscribe();
      resolve(outcome);
    }

    function stop(): void {
      if (engagement === undefined) finish();
      else engagement.quit(signal.aborted ? 'it was told to stop' : 'the connection to NATS was lost');
    }

    function withdraw(): void {
      if (engagement === undefined) finish();
    }

    patience?.addEventListener('abort', withdraw);
    if (patience?.aborted) withdraw();
    signal.addEventListener('abort', stop);
    if (signal.aborted) stop();
    void nats.closed().then(stop);
  });
}
