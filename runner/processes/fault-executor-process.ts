/** The other end of a `FaultExecutor`. It prints only its own words and text that the controller has scrubbed. */
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../../contract/errors.ts';
import { AppliedFaults } from '../../faults/applied-faults.ts';
import type { FromFaultExecutor, ToFaultExecutor } from './fault-executor.ts';

let logFile = '';

const ignore = (): void => undefined;

function send(message: FromFaultExecutor): void {
  if (process.connected) process.send?.(message, ignore);
}

function say(text: string): void {
  process.stderr.write(`${text}\n`);
  try {
    mkdirSync(dirname(logFile), { recursive: true });
    appendFileSync(logFile, `${text}\n`);
  } catch {
    // A full disk must not stand in the way of the next undo.
  }
}

const faults = new AppliedFaults({
  output: (line) => send({ type: 'output', line }),
  undone({ name, undo }, failure) {
    // A failure is told from here and at once, since the controller may not live to give its verdict.
    if (failure !== undefined)
      say(
        `The fault "${name}" may still be in force, because its undo failed: ${failure}.\nTo mend that, ${undo?.advice}`,
      );
    else if (!process.connected) say(`The fault "${name}" is undone.`);
  },
});

// A service manager signals every process of a job, and this one must outlive the controller.
for (const signal of ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'] as const) process.on(signal, ignore);
process.stderr.on('error', ignore);

process.on('message', async (message: ToFaultExecutor) => {
  if (message.type === 'undoAll') return faults.undoAll();
  logFile = message.logFile;
  if (message.type === 'adopt') return faults.adopt(message.fault);
  const failure = await faults[message.type](message.fault).then(() => undefined, messageOf);
  send({ type: 'done', id: message.id, failure });
});

process.on('disconnect', async () => {
  const undone = faults.undoAll();
  for (const { name } of faults.inForce)
    say(`The run ended during the fault "${name}", which is being undone. Its output is no longer logged.`);
  await undone;
  // A server that a command left running may hold the command's output open for good.
  process.stderr.write('', () => process.exit());
});

send({ type: 'ready' });
