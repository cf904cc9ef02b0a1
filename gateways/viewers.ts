import { CLOSE_CODES, MAX_SUBSCRIPTIONS, type StatusMessage, type SubscribeMessage } from '../stack-api/wire.ts';
import type { AwakeClock } from './awake-clock.ts';
import { readMessage, readPong } from './client-messages.ts';
import { frameOf, Outbox, type SendTotals } from './outbox.ts';
import type { OutboxPolicy } from './outbox-policy.ts';
import type { Socket, SocketHandlers } from './server.ts';
import type { Topics } from './topics.ts';

/** A viewer with no topic is closed after this many sweeps, which is 10 s under the default bound. */
const SUBSCRIBE_WITHIN_SWEEPS = 40;

interface Viewer {
  readonly socket: Socket;
  readonly outbox: Outbox;
  topics: readonly string[];
  label: string;
  /** The sweeps since it last held a topic. */
  sweepsUnsubscribed: number;
}

export interface ViewersOptions {
  readonly topics: Topics;
  readonly policy: OutboxPolicy;
  readonly clock: AwakeClock;
  onEvict(label: string): void;
}

export interface Backlog {
  readonly unreadBytes: number;
  readonly longestWaitMs: number;
}

/** The gateway's viewers. It admits them, and closes those that are too slow or that break the protocol. */
export class Viewers {
  readonly totals: SendTotals = { deliveries: 0, peakUnreadBytes: 0 };
  readonly #options: ViewersOptions;
  readonly #viewers: Map<Socket, Viewer> = new Map();
  readonly #sweeper: NodeJS.Timeout;
  #isClosed = false;

  readonly handlers: SocketHandlers = {
    open: (socket) => this.#admit(socket),
    message: (socket, bytes) => this.#receive(socket, bytes),
    pong: (socket, bytes) => this.#viewers.get(socket)?.outbox.acknowledge(readPong(bytes), this.#nowMs()),
    close: (socket) => this.#forget(socket),
  };

  constructor(options: ViewersOptions) {
    this.#options = options;
    this.#sweeper = setInterval(() => this.#sweep(), options.policy.sweepMs);
  }

  get size(): number {
    return this.#viewers.size;
  }

  backlog(): Backlog {
    const nowMs = this.#nowMs();
    let unreadBytes = 0;
    let longestWaitMs = 0;
    for (const { outbox } of this.#viewers.values()) {
      unreadBytes += outbox.unreadBytes;
      longestWaitMs = Math.max(longestWaitMs, outbox.waitedMs(nowMs));
    }
    return { unreadBytes, longestWaitMs };
  }

  close(): void {
    this.#isClosed = true;
    clearInterval(this.#sweeper);
    for (const socket of this.#viewers.keys()) this.#dismiss(socket, CLOSE_CODES.restarting, 'restarting');
  }

  #nowMs(): number {
    return this.#options.clock.nowMs();
  }

  #admit(socket: Socket): void {
    const outbox = new Outbox(socket, this.#options.policy, this.totals, this.#nowMs());
    this.#viewers.set(socket, { socket, outbox, topics: [], label: '', sweepsUnsubscribed: 0 });
    if (this.#isClosed) this.#dismiss(socket, CLOSE_CODES.restarting, 'restarting');
  }

  #receive(socket: Socket, bytes: Uint8Array): void {
    const viewer = this.#viewers.get(socket);
    if (!viewer) return;
    const message = readMessage(bytes);
    if (typeof message === 'string') this.#dismiss(socket, CLOSE_CODES.badMessage, message);
    else if (message.type === 'subscribe') this.#subscribe(viewer, message);
    else if (message.type === 'unsubscribe') this.#unsubscribe(viewer, message.topic);
    else this.#sendStatus(viewer);
  }

  #sendStatus({ outbox, topics }: Viewer): void {
    const nowMs = this.#nowMs();
    const status: StatusMessage = { type: 'status', upToDate: this.#options.topics.areUpToDate(topics) };
    outbox.send([frameOf(JSON.stringify(status), false, nowMs)], nowMs);
  }

  #subscribe(viewer: Viewer, message: SubscribeMessage): void {
    const { socket } = viewer;
    if (viewer.topics.includes(message.topic)) return;
    if (viewer.topics.length === MAX_SUBSCRIPTIONS) {
      this.#dismiss(socket, CLOSE_CODES.badMessage, `at most ${MAX_SUBSCRIPTIONS} subscriptions`);
    } else if (this.#options.topics.join(message.topic, viewer.outbox)) {
      // Unlike `push`, this reserves no spare room, and most viewers have one topic.
      viewer.topics = viewer.topics.concat(message.topic);
      viewer.label = message.viewer || viewer.label;
      viewer.sweepsUnsubscribed = 0;
    } else {
      this.#dismiss(socket, CLOSE_CODES.restarting, 'no room for another topic');
    }
  }

  #unsubscribe(viewer: Viewer, topic: string): void {
    const index = viewer.topics.indexOf(topic);
    if (index < 0) return;
    viewer.topics = viewer.topics.toSpliced(index, 1);
    this.#options.topics.leave(topic, viewer.outbox);
  }

  #sweep(): void {
    const nowMs = this.#options.clock.tick();
    for (const viewer of this.#viewers.values()) {
      if (viewer.topics.length === 0) {
        if (++viewer.sweepsUnsubscribed > SUBSCRIBE_WITHIN_SWEEPS)
          this.#dismiss(viewer.socket, CLOSE_CODES.tooSlow, 'not subscribed');
      } else if (viewer.outbox.isTooSlow(nowMs)) {
        this.#dismiss(viewer.socket, CLOSE_CODES.tooSlow, 'too slow');
        this.#options.onEvict(viewer.label);
      } else {
        viewer.outbox.pingIfOverdue(nowMs);
      }
    }
  }

  /** The viewer is forgotten first, since `ws` calls `close` only when it answers, which a stalled one never does. */
  #dismiss(socket: Socket, code: number, reason: string): void {
    this.#forget(socket);
    socket.end(code, reason);
  }

  #forget(socket: Socket): void {
    const viewer = this.#viewers.get(socket);
    if (!viewer) return;
    this.#viewers.delete(socket);
    for (const topic of viewer.topics) this.#options.topics.leave(topic, viewer.outbox);
  }
}
