import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { NatsConnection } from '@nats-io/transport-node';
import { messageOf } from '../../contract/errors.ts';
import { machineClockMs } from '../../loadgen/machine-clock.ts';
import type { Plan } from '../../loadgen/plan/plan.ts';
import { stateDoubt } from '../../reports/doubts.ts';
import type { WorkerLine } from '../controller/worker-pool.ts';
import { guardMemory } from '../machine/memory-guard.ts';
import { Supervisor } from '../processes/supervisor.ts';
import { startLocalWorker } from '../workers/local-workers.ts';
import { type FromAgent, type Offer, SUBJECTS, type ToAgent } from './messages.ts';
import { NumberedLine } from './numbered-line.ts';
import { type BuiltInCode, safePlan } from './safe-plan.ts';

export interface Outcome {
  /** It is undefined if the controller released the agent before any run. */
  readonly plan: Plan | undefined;
  readonly trouble: string | undefined;
}

export interface SessionSettings {
  readonly offer: Offer;
  readonly builtInCode: BuiltInCode;
  onRun(plan: Plan): void;
}

export interface ControllerSession {
  /** Resolves once the workers are gone, however the line ended. */
  readonly over: Promise<Outcome>;
  /** Gives up the run, and tells the controller why. */
  quit(trouble: string): void;
}

/**
 * The agent's end of one controller. It starts the workers that it is sent plans for, which are the same processes that
 * a run without agents starts, and relays what they say.
 */
export function openSession(nats: NatsConnection, lineId: string, settings: SessionSettings): ControllerSession {
  const { offer } = settings;
  const supervisor = new Supervisor();
  const workers = new Map<number, WorkerLine>();
  const memoryBytes: number[] = [];
  let moduleFile: string | undefined;
  let plan: Plan | undefined;
  let end: (trouble: string | undefined) => void;
  const endGuard = guardMemory(
    (why) => quit(stateDoubt(why).text),
    offer.memoryBytes,
    () => memoryBytes.reduce((sum, bytes) => sum + bytes, process.memoryUsage.rss()),
  );
  const over = new Promise<string | undefined>((resolve) => {
    end = resolve;
  }).then(async (trouble) => {
    endGuard();
    await supervisor.close();
    return { plan, trouble };
  });
  const line = new NumberedLine<FromAgent, ToAgent>(nats, {
    sendsOn: SUBJECTS.toController(lineId),
    listensOn: SUBJECTS.toAgent(lineId),
    speaksFirst: false,
    onMessage: hear,
    onEnd: (trouble) => end(trouble && `the line to the controller broke: ${trouble}`),
  });

  function quit(trouble: string): void {
    line.hangUp(trouble);
    end(trouble);
  }

  function hear(message: ToAgent): void {
    if (message.type === 'ping') {
      line.send({ type: 'pong', sentAtMs: message.sentAtMs, machineMs: machineClockMs(), epochMs: Date.now() });
    } else if (message.type === 'worker') {
      if (message.message.type === 'plan') start(message.worker, message.message.plan);
      else workers.get(message.worker)?.send(message.message);
    } else if (message.type === 'module' && offer.allowsCode) {
      moduleFile = join(supervisor.scratchDir(), `scenario.${message.source.extension.replace(/\W/g, '')}`);
      writeFileSync(moduleFile, message.source.text);
    }
  }

  function start(worker: number, sent: Plan): void {
    try {
      const safe = safePlan(sent, moduleFile, settings.builtInCode);
      const index = memoryBytes.push(0) - 1;
      const onOutput = (text: string): void => line.send({ type: 'output', worker, line: text });
      const local = startLocalWorker(supervisor, `worker-${index + 1}`, onOutput);
      workers.set(worker, local);
      local.onMessage((message) => {
        if (message.type === 'tick') memoryBytes[index] = message.tick.memoryBytes;
        line.send({ type: 'worker', worker, message });
      });
      local.onLost((how) => line.send({ type: 'ended', worker, how }));
      local.send({ type: 'plan', plan: safe, worker });
      if (plan === undefined) settings.onRun(safe);
      plan = safe;
    } catch (error) {
      quit(messageOf(error));
    }
  }

  return { over, quit };
}
