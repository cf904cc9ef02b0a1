import type { ToWorker } from '../../loadgen/worker/messages.ts';
import { runWorker } from '../../loadgen/worker/run-worker.ts';
import { guardOutput } from '../secrets/process-output.ts';
import { scrubbedSender } from '../secrets/scrubbed-sender.ts';
import { loadViewerCode } from './viewer-code.ts';

// A worker knows only some of the scenario's secrets. The controller scrubs its output again, of the others.
const secrets = guardOutput('redactKnown');
// Node's own report of a crash would go round the guard.
process.on('uncaughtException', (error) => {
  console.error(error);
  process.exit(1);
});

let lastSend: Promise<unknown> = Promise.resolve();
process.on('disconnect', () => process.exit());

await runWorker(
  {
    send: scrubbedSender((message) => {
      lastSend = new Promise((sent) => process.send?.(message, sent));
    }, secrets),
    onMessage: (listener) => process.on('message', (message) => listener(message as ToWorker)),
  },
  loadViewerCode,
  (secret) => secrets.addMadeToken(secret),
);
await lastSend;
process.exit();
