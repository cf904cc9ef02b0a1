import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsConnection } from '@nats-io/transport-node';
import { EXIT_CODES, messageOf, StartError, UsageError } from '../../contract/errors.ts';
import { formatBytes, formatCount } from '../../contract/format.ts';
import { positiveTimeMs } from '../../contract/quantity-schemas.ts';
import { serveOneController } from '../../runner/agents/agent.ts';
import { closeControl, connectControl, readControlAccess } from '../../runner/agents/control-connection.ts';
import { offerOfThisMachine } from '../../runner/agents/offer.ts';
import { openWorkerHost } from '../../runner/agents/worker-host.ts';
import { VIEWER_CODE_URL, WORKLOAD_NAMES } from '../../stack/workloads.ts';
import { readFlag } from './flags.ts';
import { interruptSignal } from './interrupts.ts';

export interface AgentCommandFlags {
  readonly nats: string;
  readonly name?: string;
  readonly once?: boolean;
  readonly wait?: string;
  readonly allowCode?: boolean;
  readonly allowInsecureNats?: boolean;
}

const RECONNECT_AFTER_MS = 1000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A wait too long for a timer, which is over 24 days, has no end. */
function signalAfter(waitMs: number): AbortSignal {
  const waitOver = new AbortController();
  if (waitMs <= LONGEST_TIMER_MS) setTimeout(() => waitOver.abort(), waitMs).unref();
  return waitOver.signal;
}

/** Tries until it succeeds or is interrupted, and says each new reason for the wait. */
async function reconnect(
  dial: () => Promise<NatsConnection>,
  signal: AbortSignal,
): Promise<NatsConnection | undefined> {
  for (let lastReason = ''; !signal.aborted; await sleep(RECONNECT_AFTER_MS)) {
    try {
      return await dial();
    } catch (error) {
      if (messageOf(error) !== lastReason) console.error(`${messageOf(error)}. Trying again.`);
      lastReason = messageOf(error);
    }
  }
  return undefined;
}

/** Runs workers for one controller after another, until it is interrupted or has waited too long. */
export async function agent(flags: AgentCommandFlags): Promise<number> {
  const { name = `${hostname()}-${process.pid}` } = flags;
  if (!/^[\w.-]{1,200}$/.test(name)) throw new UsageError('--name: use up to 200 letters, digits, ".", "-" and "_"');
  const waitMs = flags.wait === undefined ? Infinity : readFlag('--wait', flags.wait, positiveTimeMs);
  const access = await readControlAccess(flags.nats, process.env, flags.allowInsecureNats);
  const offer = offerOfThisMachine(name, flags.allowCode === true);
  const dial = (): Promise<NatsConnection> => connectControl(access, `grandstand agent ${name}`);
  // A first failure is likely a wrong address or credential, which waiting would only hide.
  let nats = await dial();
  const signal = interruptSignal();
  console.log(
    `Agent ${name} offers ${offer.cores} cores, ${formatBytes(offer.memoryBytes)} and ${formatCount(offer.openFiles)} open files a process.`,
  );
  let waitOver = signalAfter(waitMs);
  try {
    while (!signal.aborted) {
      if (waitOver.aborted)
        throw new StartError(`No run came in ${flags.wait}. Start the controller, or wait longer with --wait.`);
      console.log(`Waiting for a run on ${access.address}.`);
      const outcome = await serveOneController(nats, {
        offer,
        signal,
        waitOver,
        builtInCode: new Map(WORKLOAD_NAMES.map((name) => [name, VIEWER_CODE_URL])),
        openWorkerHost: (quit) => openWorkerHost(offer.memoryBytes, quit),
        onRun: ({ runId }) => console.log(`Serving run ${runId}.`),
      });
      if (outcome?.trouble !== undefined) console.error(`Stopped all workers: ${outcome.trouble}.`);
      else if (outcome?.plan !== undefined) console.log(`Run ${outcome.plan.runId} is over.`);
      if (outcome?.plan !== undefined && flags.once) return outcome.trouble ? EXIT_CODES.crash : EXIT_CODES.pass;
      if (outcome?.plan !== undefined) waitOver = signalAfter(waitMs);
      if (nats.isClosed()) nats = (await reconnect(dial, AbortSignal.any([signal, waitOver]))) ?? nats;
    }
    return EXIT_CODES.pass;
  } finally {
    await closeControl(nats);
  }
}
