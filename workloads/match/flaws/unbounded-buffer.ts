import type { Flaw } from '../../../stack-api/workload.ts';

export const unboundedBuffer: Flaw = {
  description: 'A viewer that stops reading is never dropped, and the gateway holds all that it has not read',
  caughtBy: 'slow-viewers',
  gateway: (sound) => ({ ...sound, unread: { bytes: Infinity, ms: Infinity } }),
};
