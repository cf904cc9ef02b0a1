import { messageFault } from './message-fault.ts';

const DESCRIPTION = 'Repeat this share of the messages from NATS to a gateway.';

export const double = messageFault(DESCRIPTION, (picks, acted) => ({
  handle(message) {
    message.forward();
    if (!picks(message)) return;
    message.forward();
    if (message.isLive) acted();
  },
}));
