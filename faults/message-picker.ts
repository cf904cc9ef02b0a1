import { seededRandom } from '../contract/random.ts';
import type { PassingMessage } from './proxy/trouble.ts';

export type MessagePicker = (message: Pick<PassingMessage, 'isLive'>) => boolean;

/**
 * Picks a share of messages, and always the first event, so that a short fault cannot miss by luck. Events have a
 * series of their own, so the same seed picks the same ones however many replies come between them.
 */
export function messagePicker(share: number, seed: number): MessagePicker {
  const forEvents = seededRandom(seed, 'events');
  const forReplies = seededRandom(seed, 'replies');
  let events = 0;
  return ({ isLive }) => (isLive ? events++ === 0 || forEvents() < share : forReplies() < share);
}
