import { messageOf } from '../../contract/errors.ts';
import type { EventToSend, Send } from '../../contract/publish.ts';
import { isSuccess, mayHaveBeenApplied } from '../http/status.ts';
import type { Publisher, PublisherSettings, PublishOutcome } from './publisher.ts';
import type { Quote } from './replies.ts';

/** What an SDK gives back may not be JSON, and the event has been accepted all the same. */
function replyOf(value: unknown): string | undefined {
  try {
    return typeof value === 'string'
      ? value
      : (JSON.stringify(value, (_, held) => (typeof held === 'bigint' ? String(held) : held)) ?? '');
  } catch {
    return undefined;
  }
}

/** Publishes by the scenario's own function. Each author waits for one call to end before its next. */
export function publisherInCode(
  send: Send,
  { timeoutMs, wantsReply }: Pick<PublisherSettings, 'timeoutMs' | 'wantsReply'>,
  quote: Quote,
): Publisher {
  async function call(event: EventToSend): Promise<PublishOutcome> {
    try {
      const given = await send(event);
      // To return what `fetch` gives is natural, and its refusals must not be taken for the target's losses.
      const value = given instanceof Response ? await given.text().catch(() => undefined) : given;
      if (given instanceof Response && !isSuccess(given.status))
        return { fate: mayHaveBeenApplied(given.status) ? 'unknown' : 'refused', cause: `HTTP ${given.status}` };
      if (value === false) return { fate: 'refused', cause: 'publish.send gave false' };
      return wantsReply ? { fate: 'accepted', reply: replyOf(value) } : { fate: 'accepted' };
    } catch (error) {
      return { fate: 'unknown', cause: quote('publish.send threw', messageOf(error)) };
    }
  }
  return {
    serial: true,
    roundTripMs: async () => 0,
    close: async () => undefined,
    send: (topic, body, event = { author: 1, sequence: NaN, sentAt: Date.now() }) =>
      new Promise((resolve) => {
        const timer = setTimeout(resolve, timeoutMs, { fate: 'unknown', cause: 'timeout' } satisfies PublishOutcome);
        void call({ topic, ...event, body }).then((outcome) => {
          clearTimeout(timer);
          resolve(outcome);
        });
      }),
  };
}
