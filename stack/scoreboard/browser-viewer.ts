/// <reference lib="dom" />
import type { Picture, ResyncCause, StreamEvent, Sync, SyncHost } from '../../contract/viewer.ts';
import { snapshotSync } from '../../loadgen/sync/snapshot-sync.ts';
import {
  CLOSE_CODES,
  SNAPSHOT_HEADERS,
  type SubscribedMessage,
  type SubscribeMessage,
  type WireEvent,
  type WireSnapshot,
} from '../../stack-api/wire.ts';
import type { WorkloadViewer } from '../../stack-api/workload.ts';
import type { PageSettings } from './page-settings.ts';

export interface Display<State> {
  show(state: State): void;
  status(isLive: boolean, text: string): void;
}

/** The load generator's sync numbers its viewers, and the page has only this one. */
const ME = 0;
const BACKOFF = { baseMs: 500, maxMs: 10_000 } as const;
const ANSWER_WITHIN_MS = 5000;

/** Digests let a crowd share equal pictures, which one viewer has no use for. */
const pictureOf = (state: unknown): Picture => ({ state, digest: '' });

/** A viewer in a browser. The load generator's own sync decides what to do, and this does it with the browser's means. */
export class BrowserViewer<State, Data> implements SyncHost {
  readonly subscriptions: number = 1;
  readonly allowsSkips: boolean = false;
  readonly initial: Picture;
  readonly #settings: PageSettings;
  readonly #workload: WorkloadViewer<State, Data>;
  readonly #display: Display<State>;
  readonly #sync: Sync;
  #gatewayIndex: number;
  /** Aborted when the connection ends, which ends all that was begun for it. */
  #connection: AbortController = new AbortController();
  #failures = 0;
  #sequence = NaN;
  #picture: Picture;

  constructor(settings: PageSettings, workload: WorkloadViewer<State, Data>, display: Display<State>) {
    this.initial = pictureOf(workload.initial);
    this.#picture = this.initial;
    this.#settings = settings;
    this.#workload = workload;
    this.#display = display;
    this.#gatewayIndex = Math.floor(Math.random() * settings.gateways.length);
    this.#sync = snapshotSync(this);
  }

  begin(): void {
    this.#sync.begin(ME);
  }

  connect(): void {
    this.#connection = new AbortController();
    const { signal } = this.#connection;
    const subscribe: SubscribeMessage = { type: 'subscribe', topic: this.#settings.topic, viewer: 'scoreboard' };
    const socket = new WebSocket(this.#gateway.streamUrl);
    const deadline = window.setTimeout(() => this.#drop(), ANSWER_WITHIN_MS);
    const hear = ({ data }: MessageEvent<string>): void => {
      const message: SubscribedMessage | WireEvent<Data> = JSON.parse(data);
      window.clearTimeout(deadline);
      if (message.type === 'subscribed') this.#sync.subscribed(ME, message.head);
      else this.#sync.event(ME, this.#streamEvent(message));
    };
    socket.addEventListener('open', () => socket.send(JSON.stringify(subscribe)), { signal });
    socket.addEventListener('message', hear, { signal });
    socket.addEventListener('close', ({ code }) => this.#drop(code), { signal });
    signal.addEventListener('abort', () => {
      window.clearTimeout(deadline);
      socket.close();
    });
  }

  /** A gateway that cannot give a snapshot is left for the next. */
  async fetchSnapshot(_viewer: number, atLeast: number, again = false): Promise<void> {
    const { signal } = this.#connection;
    if (again) await this.#backOff();
    try {
      const response = await fetch(this.#gateway.snapshotPath, {
        headers: { [SNAPSHOT_HEADERS.topic]: this.#settings.topic, [SNAPSHOT_HEADERS.atLeast]: String(atLeast) },
        signal: AbortSignal.any([signal, AbortSignal.timeout(ANSWER_WITHIN_MS)]),
      });
      if (!response.ok) throw new Error(`The snapshot was refused with ${response.status}.`);
      const snapshot: WireSnapshot = await response.json();
      if (signal.aborted) return;
      const picture = pictureOf(this.#workload.fromSnapshot?.(snapshot) ?? snapshot);
      this.#sync.snapshot(ME, { sequence: snapshot.throughSequence, picture });
    } catch (error) {
      if (signal.aborted) return;
      console.warn(error);
      this.#drop();
    }
  }

  resync(_viewer: number, cause: ResyncCause): void {
    this.#display.status(false, `Catching up after a ${cause}`);
  }

  show(_viewer: number, sequence: number, picture: Picture): void {
    this.#failures = 0;
    this.#sequence = sequence;
    this.#picture = picture;
    this.#display.show(picture.state as State);
    this.#display.status(true, `Live from ${this.#gateway.name}, event ${sequence}`);
  }

  sequence(): number {
    return this.#sequence;
  }

  picture(): Picture {
    return this.#picture;
  }

  get #gateway(): PageSettings['gateways'][number] {
    const { gateways } = this.#settings;
    const gateway = gateways[this.#gatewayIndex % gateways.length];
    if (gateway === undefined) throw new Error('There is no gateway.');
    return gateway;
  }

  #streamEvent(event: WireEvent<Data>): StreamEvent {
    return {
      sequence: event.sequence,
      sentAt: event.sentAt,
      isCorrection: this.#workload.isCorrection?.(event) ?? false,
      applyTo: ({ state }) => pictureOf(this.#workload.apply(state as State, event)),
    };
  }

  #drop(closeCode = 0): void {
    this.#connection.abort();
    this.#sync.dropped(ME);
    const mayReturn = closeCode < CLOSE_CODES.badMessage;
    const { name } = this.#gateway;
    this.#display.status(false, mayReturn ? `Lost ${name}, reconnecting` : `Refused by ${name}`);
    this.#gatewayIndex++;
    if (mayReturn) void this.#backOff().then(() => this.begin());
  }

  /** With full jitter, so that the viewers of a dead gateway do not all come back at once. */
  #backOff(): Promise<void> {
    const ceilingMs = Math.min(BACKOFF.maxMs, BACKOFF.baseMs * 2 ** this.#failures++);
    return new Promise((resolve) => window.setTimeout(resolve, ceilingMs * Math.random()));
  }
}
