/// <reference lib="dom" />
import type { Picture, ResyncCause, StreamEvent, Sync, SyncHost } from '../../contract/viewer.ts';
import { snapshotSync } from '../../loadgen/sync/snapshot-sync.ts';
import {
  type AskStatusMessage,
  CLOSE_CODES,
  SNAPSHOT_HEADERS,
  type StatusMessage,
  type SubscribedMessage,
  type SubscribeMessage,
  type WireEvent,
  type WireSnapshot,
} from '../../stack-api/wire.ts';
import type { WorkloadViewer } from '../../stack-api/workload.ts';
import { ANSWER_WITHIN_MS, fetchSettings, type PageSettings } from './page-settings.ts';

export interface Display<State> {
  /** `isNews` says that what has changed since the last picture has only just happened. */
  show(state: State, isNews: boolean): void;
  status(isLive: boolean, text: string): void;
}

/** The load generator's sync numbers its viewers, and the page has only this one. */
const ME = 0;
const BACKOFF = { baseMs: 500, maxMs: 5000 } as const;
const ASK_STATUS_AFTER_MS = 1000;
const ASK_STATUS = JSON.stringify({ type: 'status' } satisfies AskStatusMessage);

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
  /** Whether the gateway has said, on this connection, that it is up to date. */
  #isVouchedFor = false;
  /** Whether the picture holds all that has come on this connection. */
  #isCaughtUp = false;
  /** Whether this connection has given a picture yet. */
  #hasShown = false;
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
    const { name } = this.#gateway;
    /** Why the page will leave, unless the gateway says in time that it is up to date. */
    let fault = `${name} does not answer`;
    let deadline: number | undefined;
    let nextQuestion: number | undefined;
    const startDeadline = (): void => {
      deadline ??= window.setTimeout(() => this.#drop(fault), ANSWER_WITHIN_MS);
    };
    const askStatus = (): void => {
      startDeadline();
      socket.send(ASK_STATUS);
    };
    const hearStatus = ({ upToDate }: StatusMessage): void => {
      fault = upToDate ? `${name} does not answer` : `${name} cannot reach the engine`;
      nextQuestion = window.setTimeout(askStatus, ASK_STATUS_AFTER_MS);
      if (!upToDate) return;
      window.clearTimeout(deadline);
      deadline = undefined;
      this.#isVouchedFor = true;
      this.#sayIfLive();
    };
    const hear = ({ data }: MessageEvent<string>): void => {
      const message: SubscribedMessage | StatusMessage | WireEvent<Data> = JSON.parse(data);
      if (message.type === 'subscribed') this.#sync.subscribed(ME, message.head);
      else if (message.type === 'status') hearStatus(message);
      else this.#sync.event(ME, this.#streamEvent(message));
    };
    const greet = (): void => {
      socket.send(JSON.stringify(subscribe));
      askStatus();
    };
    const hearClose = ({ code }: CloseEvent): void => {
      if (code < CLOSE_CODES.badMessage) this.#drop(`Lost ${name}`);
      else this.#leave(`Refused by ${name}`);
    };
    startDeadline();
    socket.addEventListener('open', greet, { signal });
    socket.addEventListener('message', hear, { signal });
    socket.addEventListener('close', hearClose, { signal });
    signal.addEventListener('abort', () => {
      window.clearTimeout(deadline);
      window.clearTimeout(nextQuestion);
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
      this.#drop(`${this.#gateway.name} gave no snapshot`);
    }
  }

  resync(_viewer: number, cause: ResyncCause): void {
    this.#isCaughtUp = false;
    this.#display.status(false, `Catching up after a ${cause}`);
  }

  show(_viewer: number, sequence: number, picture: Picture): void {
    this.#sequence = sequence;
    this.#picture = picture;
    this.#display.show(picture.state as State, this.#hasShown);
    this.#hasShown = true;
    this.#isCaughtUp = true;
    this.#sayIfLive();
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

  /** A gateway that is cut off still confirms a subscription and serves its cached snapshot, so those are not enough. */
  #sayIfLive(): void {
    if (!this.#isVouchedFor || !this.#isCaughtUp) return;
    this.#failures = 0;
    this.#display.status(true, `Live from ${this.#gateway.name}, event ${this.#sequence}`);
  }

  #leave(why: string): void {
    this.#connection.abort();
    this.#sync.dropped(ME);
    this.#isVouchedFor = false;
    this.#isCaughtUp = false;
    this.#hasShown = false;
    this.#display.status(false, `Not live. ${why}`);
  }

  #drop(why: string): void {
    this.#leave(`${why}, reconnecting`);
    this.#gatewayIndex++;
    void this.#rejoin();
  }

  /** A system that was started again has another match, so the page then starts again too. */
  async #rejoin(): Promise<void> {
    for (;;) {
      await this.#backOff();
      const settings = await fetchSettings();
      if (settings?.systemId === this.#settings.systemId) return this.begin();
      if (settings !== undefined) return window.location.reload();
      this.#display.status(false, 'Not live. The system is not running, waiting for it');
    }
  }

  /** With full jitter, so that the viewers of a dead gateway do not all come back at once. */
  #backOff(): Promise<void> {
    const ceilingMs = Math.min(BACKOFF.maxMs, BACKOFF.baseMs * 2 ** this.#failures++);
    return new Promise((resolve) => window.setTimeout(resolve, ceilingMs * Math.random()));
  }
}
