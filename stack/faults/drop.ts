import { messageFault } from './message-fault.ts';

export const drop = messageFault('Drop this share of the messages from NATS to a gateway.', (picks, acted) => ({
  handle(message) {
    if (!picks(message)) message.forward();
    else if (message.isLive) acted();
  },
}));
