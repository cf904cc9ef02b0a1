import { messageOf } from '../../contract/errors.ts';
import type { EventToSend, Send } from '../../contract/publish.ts';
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
      const value = await send(event);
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
