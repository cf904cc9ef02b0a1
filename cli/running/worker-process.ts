import type { ToWorker } from '../../loadgen/worker/messages.ts';
import { runWorker } from '../../loadgen/worker/worker.ts';
import { loadViewerCode } from './viewer-code.ts';

let lastSend: Promise<unknown> = Promise.resolve();
process.on('disconnect', () => process.exit());

await runWorker(
  {
    send(message) {
      lastSend = new Promise((sent) => process.send?.(message, sent));
    },
    onMessage: (listener) => process.on('message', (message) => listener(message as ToWorker)),
  },
  loadViewerCode,
);
await lastSend;
process.exit();
