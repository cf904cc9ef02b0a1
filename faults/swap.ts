import type { MessagePicker } from './message-picker.ts';
import type { PassingMessage, Trouble } from './proxy/trouble.ts';

/** A picked event changes places with the next event, and a picked reply with the next reply. */
export function swap(picks: MessagePicker): Trouble {
  /** By `isLive`. */
  const held = new Map<boolean, PassingMessage>();
  const trouble = {
    hasActed: false,
    handle(message: PassingMessage): void {
      const earlier = held.get(message.isLive);
      if (earlier === undefined && picks(message)) {
        held.set(message.isLive, message);
        return;
      }
      message.forward();
      // Whatever passes a held event has put it out of order.
      trouble.hasActed ||= held.has(true);
      earlier?.forward();
      held.delete(message.isLive);
    },
    end(): void {
      for (const message of held.values()) message.forward();
      held.clear();
    },
  };
  return trouble;
}
