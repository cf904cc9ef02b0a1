import type { NatsConnection } from '@nats-io/transport-node';
import { messageOf } from '../../contract/errors.ts';
import { machineClockMs } from '../../loadgen/machine-clock.ts';
import type { Plan } from '../../loadgen/plan/plan.ts';
import type { WorkerLine } from '../controller/worker-pool.ts';
import { lookUpHere } from '../targets/look-up.ts';
import { type FromAgent, type ModuleSource, SUBJECTS, type ToAgent } from './messages.ts';
import { NumberedLine } from './numbered-line.ts';
import { type BuiltInCode, safePlan } from './safe-plan.ts';

/** What an agent needs of its machine for one run. */
export interface WorkerHost {
  startWorker(onOutput: (line: string) => void): WorkerLine;
  /** Saves the scenario's code, and gives the file's path. */
  saveModule(source: ModuleSource): string;
  /** Ends every worker, and removes the module. */
  close(): Promise<void>;
}

export interface Outcome {
  /** It is undefined if the controller released the agent before any run. */
  readonly plan: Plan | undefined;
  readonly trouble: string | undefined;
}

export interface SessionSettings {
  readonly lineId: string;
  readonly allowsCode: boolean;
  readonly builtInCode: BuiltInCode;
  /** `quit` gives up the run, and tells the controller why. */
  openWorkerHost(quit: (trouble: string) => void): WorkerHost;
  onRun(plan: Plan): void;
}

/** The agent's end of one controller: it starts the workers that it is sent plans for, and relays what they say. */
export class ControllerSession {
  /** Resolves once the workers are gone, however the line ended. */
  readonly over: Promise<Outcome>;

  readonly #settings: SessionSettings;
  readonly #line: NumberedLine<FromAgent, ToAgent>;
  readonly #host: WorkerHost;
  readonly #workers = new Map<number, WorkerLine>();
  #moduleFile: string | undefined;
  #plan: Plan | undefined;
  #end!: (trouble: string | undefined) => void;

  constructor(nats: NatsConnection, settings: SessionSettings) {
    this.#settings = settings;
    this.#host = settings.openWorkerHost((trouble) => this.quit(trouble));
    this.over = new Promise<string | undefined>((end) => {
      this.#end = end;
    }).then(async (trouble) => {
      await this.#host.close();
      return { plan: this.#plan, trouble };
    });
    this.#line = new NumberedLine(nats, {
      sendsOn: SUBJECTS.toController(settings.lineId),
      listensOn: SUBJECTS.toAgent(settings.lineId),
      speaksFirst: false,
      onMessage: (message) => this.#hear(message),
      onEnd: (trouble) => this.#end(trouble && `the line to the controller broke: ${trouble}`),
    });
  }

  quit(trouble: string): void {
    this.#line.hangUp(trouble);
    this.#end(trouble);
  }

  #hear(message: ToAgent): void {
    switch (message.type) {
      case 'ping':
        this.#line.send({ type: 'pong', sentAtMs: message.sentAtMs, machineMs: machineClockMs(), epochMs: Date.now() });
        break;
      case 'lookUp':
        lookUpHere(message.destination).then(
          (answer) => this.#line.send({ type: 'lookedUp', id: message.id, answer }),
          (error) => this.quit(messageOf(error)),
        );
        break;
      case 'module':
        if (this.#settings.allowsCode) this.#moduleFile = this.#host.saveModule(message.source);
        break;
      case 'worker':
        if (message.message.type === 'plan') this.#start(message.worker, message.message.plan);
        else this.#workers.get(message.worker)?.send(message.message);
    }
  }

  #start(worker: number, sent: Plan): void {
    try {
      const plan = safePlan(sent, this.#moduleFile, this.#settings.builtInCode);
      const local = this.#host.startWorker((line) => this.#line.send({ type: 'output', worker, line }));
      this.#workers.set(worker, local);
      local.onMessage((message) => this.#line.send({ type: 'worker', worker, message }));
      local.onLost((how) => this.#line.send({ type: 'ended', worker, how }));
      local.send({ type: 'plan', plan, worker });
      if (this.#plan === undefined) this.#settings.onRun(plan);
      this.#plan = plan;
    } catch (error) {
      this.quit(messageOf(error));
    }
  }
}
