import type { MessagePicker } from './message-picker.ts';
import type { PassingMessage, Trouble } from './proxy/trouble.ts';

/** Picked messages reach the gateway twice. */
export function double(picks: MessagePicker): Trouble {
  const trouble = {
    hasActed: false,
    handle(message: PassingMessage): void {
      message.forward();
      if (!picks(message)) return;
      message.forward();
      trouble.hasActed ||= message.isLive;
    },
  };
  return trouble;
}
