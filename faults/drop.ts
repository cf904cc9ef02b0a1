import type { MessagePicker } from './message-picker.ts';
import type { PassingMessage, Trouble } from './proxy/trouble.ts';

/** Picked messages never reach the gateway. */
export function drop(picks: MessagePicker): Trouble {
  const trouble = {
    hasActed: false,
    handle(message: PassingMessage): void {
      if (picks(message)) trouble.hasActed ||= message.isLive;
      else message.forward();
    },
  };
  return trouble;
}
