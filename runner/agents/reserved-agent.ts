import { EventEmitter } from 'node:events';
import type { NatsConnection } from '@nats-io/transport-node';
import { StartError } from '../../contract/errors.ts';
import { formatMs } from '../../contract/format.ts';
import type { AgentRecord } from '../../contract/result.ts';
import { CLOCK_SLACK_MS } from '../../loadgen/ledger/ledger.ts';
import { machineClockMs } from '../../loadgen/machine-clock.ts';
import type { FromWorker, Tick, ToWorker } from '../../loadgen/worker/messages.ts';
import type { WorkerLine } from '../controller/worker-pool.ts';
import type { Destination, LookedUp } from '../targets/look-up.ts';
import { ClockOffset } from './clock-offset.ts';
import { type FromAgent, type ModuleSource, type Offer, SUBJECTS, type ToAgent } from './messages.ts';
import { NumberedLine } from './numbered-line.ts';

const PING_EVERY_MS = 200;
const PINGS_IN_A_BURST = 16;

type WorkerEvents = EventEmitter<{ message: [FromWorker]; output: [string]; lost: [string] }>;

const tenthsUp = (ms: number): number => Math.ceil(ms * 10) / 10;

/** The controller's end of one agent. Its workers look like local ones, and start at the same instant as those would. */
export class ReservedAgent {
  readonly offer: Offer;
  /** The newest tick of each worker that still runs. */
  readonly ticks = new Map<number, Tick>();

  readonly #line: NumberedLine<ToAgent, FromAgent>;
  readonly #clock = new ClockOffset();
  readonly #workers = new Map<number, WorkerEvents>();
  readonly #timer = setInterval(() => this.#ping(), PING_EVERY_MS);
  readonly #awaitingPong: (() => void)[] = [];
  readonly #awaitingLookUp: ((answer?: LookedUp) => void)[] = [];
  #readyWorkers = 0;
  #settledWorkers = 0;
  /** How far the agent's wall clock is ahead of its monotonic clock. */
  #theirEpochMs: number | undefined;
  #toldErrorMs: number | undefined;
  #trouble: string | undefined;

  constructor(nats: NatsConnection, offer: Offer, lineId: string) {
    this.offer = offer;
    this.#line = new NumberedLine(nats, {
      sendsOn: SUBJECTS.toAgent(lineId),
      listensOn: SUBJECTS.toController(lineId),
      speaksFirst: true,
      onMessage: (message) => this.#hear(message),
      onEnd: (trouble = 'it hung up') => this.#lose(trouble),
    });
  }

  /** The agent starts the worker's process only when the worker is sent the plan. */
  addWorker(worker: number, onOutput: (line: string) => void): WorkerLine {
    const events: WorkerEvents = new EventEmitter();
    this.#workers.set(worker, events.on('output', onOutput));
    return {
      send: (message) => this.#line.send({ type: 'worker', worker, message: this.#translated(message) }),
      onMessage: (listener) => events.on('message', listener),
      onLost: (listener) => {
        events.once('lost', (how) => listener(`agent ${this.offer.name}: ${how}`));
        if (this.#trouble !== undefined) queueMicrotask(() => events.emit('lost', this.#trouble!));
      },
    };
  }

  sendModule(source: ModuleSource): void {
    this.#line.send({ type: 'module', source });
  }

  async lookUp(destination: Destination): Promise<LookedUp> {
    const answer = await new Promise<LookedUp | undefined>((answered) => {
      if (this.#trouble !== undefined) answered(undefined);
      else this.#line.send({ type: 'lookUp', id: this.#awaitingLookUp.push(answered) - 1, destination });
    });
    if (answer === undefined) throw new StartError(`Agent ${this.offer.name} was lost: ${this.#trouble}`);
    return { ...answer, agent: this.offer.name };
  }

  /** Sends a burst of pings. Both ends stay awake through it, so its round trips are the shortest. */
  async measureClock(): Promise<void> {
    for (let pings = 0; pings < PINGS_IN_A_BURST && this.#trouble === undefined; pings++) {
      await new Promise<void>((answered) => {
        this.#awaitingPong.push(answered);
        this.#ping();
      });
    }
  }

  record(): AgentRecord {
    const { name, cores, memoryBytes } = this.offer;
    const clock = this.#clock;
    const theirWallMs = machineClockMs() + clock.estimateMs + (this.#theirEpochMs ?? NaN);
    const isMeasured = this.#theirEpochMs !== undefined;
    return {
      name,
      cores,
      memoryBytes,
      workers: this.#workers.size,
      wallClockOffset: isMeasured ? Math.round(theirWallMs - Date.now()) || 0 : null,
      monotonicOffset: isMeasured ? Math.round(clock.estimateMs * 10) / 10 || 0 : null,
      roundTrip: isMeasured ? tenthsUp(clock.leastRoundTripMs) : null,
      clockError: tenthsUp(clock.errorMs),
      lost: this.#trouble !== undefined && this.#settledWorkers < this.#workers.size,
    };
  }

  /** The agent stops whatever still runs, and is free again. */
  release(): void {
    clearInterval(this.#timer);
    this.#line.hangUp();
  }

  #translated(message: ToWorker): ToWorker {
    if (message.type !== 'start') return message;
    const offsetMs = this.#clock.adopt();
    this.#tellError();
    return { ...message, atMachineMs: message.atMachineMs + offsetMs };
  }

  #ping(): void {
    this.#line.send({ type: 'ping', sentAtMs: machineClockMs() });
  }

  #hear(message: FromAgent): void {
    if (message.type === 'lookedUp') {
      this.#awaitingLookUp[message.id]?.(message.answer);
      return;
    }
    if (message.type === 'pong') {
      this.#clock.ping(message.sentAtMs, message.machineMs, machineClockMs());
      this.#theirEpochMs = message.epochMs - message.machineMs;
      this.#awaitingPong.shift()?.();
      // Its workers judged events by too narrow a margin until now, so what they would call lost cannot be believed.
      if (this.#clock.jumpMs > CLOCK_SLACK_MS) this.#lose(`its clock jumped by ${formatMs(this.#clock.jumpMs)}`);
      else if (this.#toldErrorMs !== undefined) this.#tellError();
      return;
    }
    const events = this.#workers.get(message.worker)!;
    if (message.type === 'worker') this.#hearWorker(message.worker, message.message, events);
    else if (message.type === 'output') events.emit('output', message.line);
    else {
      this.ticks.delete(message.worker);
      events.emit('lost', message.how);
    }
  }

  #hearWorker(worker: number, message: FromWorker, events: WorkerEvents): void {
    if (message.type === 'tick') this.ticks.set(worker, message.tick);
    if (message.type === 'settled') this.#settledWorkers++;
    // The run cannot start until this message is passed on, so the agent is idle and its clock can be read precisely.
    if (message.type === 'ready' && ++this.#readyWorkers === this.#workers.size) {
      void this.measureClock().then(() => events.emit('message', message));
    } else events.emit('message', message);
  }

  #tellError(): void {
    const errorMs = tenthsUp(this.#clock.errorMs);
    if (errorMs === this.#toldErrorMs) return;
    this.#toldErrorMs = errorMs;
    for (const worker of this.#workers.keys()) {
      this.#line.send({ type: 'worker', worker, message: { type: 'clockError', errorMs } });
    }
  }

  #lose(trouble: string): void {
    this.#trouble = trouble;
    this.#line.hangUp(trouble);
    this.release();
    this.ticks.clear();
    for (const answered of [...this.#awaitingPong.splice(0), ...this.#awaitingLookUp]) answered();
    for (const events of this.#workers.values()) events.emit('lost', trouble);
  }
}
