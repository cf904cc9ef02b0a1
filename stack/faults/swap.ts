import { messageFault } from './message-fault.ts';
import type { PassingMessage } from './nats-link.ts';

const DESCRIPTION = 'Reorder this share of the messages from NATS to a gateway.';

/** A picked event changes places with the next event, and a picked reply with the next reply. */
export const swap = messageFault(DESCRIPTION, (picks, acted) => {
  /** The event and the reply that are held back, by `isLive`. */
  const held = new Map<boolean, PassingMessage>();
  return {
    handle(message) {
      const earlier = held.get(message.isLive);
      if (earlier === undefined && picks(message)) {
        held.set(message.isLive, message);
        return;
      }
      message.forward();
      // Whatever passes a held event has put it out of order.
      if (held.has(true)) acted();
      earlier?.forward();
      held.delete(message.isLive);
    },
    end() {
      for (const message of held.values()) message.forward();
      held.clear();
    },
  };
});
