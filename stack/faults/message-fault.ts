import { formatShare } from '../../contract/format.ts';
import { share } from '../../contract/quantity-schemas.ts';
import { seededRandom } from '../../contract/random.ts';
import type { LinkFault } from '../../faults/fault-kind.ts';
import type { MessageImpairment, PassingMessage } from './nats-link.ts';

type MessagePicker = (message: PassingMessage) => boolean;

/**
 * Picks a share of messages, and always the first event, so that a short fault cannot miss by luck. Events have a
 * series of their own, so the same seed picks the same ones however many replies come between them.
 */
function messagePicker(picked: number, seed: number): MessagePicker {
  const forEvents = seededRandom(seed, 'events');
  const forReplies = seededRandom(seed, 'replies');
  let events = 0;
  return ({ isLive }) => (isLive ? events++ === 0 || forEvents() < picked : forReplies() < picked);
}

/** A kind of fault whose value is the share of the messages from NATS to a gateway that it acts on. */
export function messageFault(
  description: string,
  impairmentFor: (picks: MessagePicker, acted: () => void) => MessageImpairment,
): LinkFault<typeof share> {
  return {
    on: 'links',
    schema: () => share.describe(description),
    problem: (picked) => (picked === 0 ? 'must be more than zero' : undefined),
    // It needs events to act on, and an earlier fault may have left any one gateway with no viewers.
    draw: ({ percent }) => [{ value: percent(20, 61) / 100, which: 'all' }],
    amount: formatShare,
    impairment: (picked, { acted, seed }) => impairmentFor(messagePicker(picked, seed), acted),
  };
}
