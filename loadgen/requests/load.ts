import type { Driver, DriverFactory } from '../../contract/driver.ts';
import { messageOf } from '../../contract/errors.ts';
import type { RequestLoad, WriteLoad } from '../../contract/load-schema.ts';
import { eventWritesOf } from '../../contract/loads.ts';
import type { ProtocolFactory } from '../../contract/protocol.ts';
import type { SyncFactory } from '../../contract/viewer.ts';
import { cohortOf, hasViewerAuthors, type PlannedLoad, topicNames } from '../plan/plan.ts';
import { sharedUnpacker } from '../reading/unpack.ts';
import type { Timetable } from '../scheduler.ts';
import { checkRecorder } from '../tally/checks.ts';
import { NO_COHORT } from '../tally/tally.ts';
import type { Placeholders } from '../template.ts';
import type { Connections } from '../worker/connections.ts';
import type { LoadSpan } from '../worker/messages.ts';
import { PHASE, STAGE } from '../worker/viewer-table.ts';
import { type Account, Caller } from './caller.ts';
import { OwnWrites } from './own-writes.ts';
import { requestTimetable, seatTimetable } from './timetables.ts';
import { type TurnParts, turnOf, viewerTurnOf } from './turns.ts';
import { type AuthorParts, ViewerAuthors } from './viewer-authors.ts';
import { isLookedFor, writtenRequest, writtenWrite } from './written-actions.ts';

export interface LoadParts
  extends Pick<TurnParts, 'plan' | 'viewerPlan' | 'table' | 'clock' | 'tally' | 'dialer' | 'links' | 'trace'>,
    Pick<AuthorParts, 'ledger' | 'tell'> {
  readonly planned: PlannedLoad;
  readonly placeholders: Placeholders<number>;
  readonly worker: number;
}

const WRITE_CONNECTIONS = 128;

function actionIn<Action>(actions: Readonly<Record<string, Action>> | undefined, kind: string, name: string): Action {
  if (actions !== undefined && Object.hasOwn(actions, name)) return actions[name]!;
  throw new Error(`the driver has no function at ${kind}.${name}`);
}

/** One worker's share of the scheduled requests, its viewers' writes, and its driver. */
export class Load {
  /** Set where viewers write events. */
  readonly authors: ViewerAuthors | undefined;
  readonly #parts: LoadParts;
  readonly #driver: Driver;
  readonly #ownWrites: OwnWrites;
  readonly #callers: Caller[] = [];
  readonly #timetables: ((parts: TurnParts) => Timetable)[];
  /** By viewer: its turns that are not over. */
  readonly #writing: Uint32Array;
  /** By viewer: how many writes it has made, by which it takes its topics in turn. */
  readonly #written: Uint32Array;
  /** Timetables and turns that are not over. */
  #busy = 0;
  #span: LoadSpan;

  static async prepare(parts: LoadParts, factory: DriverFactory | undefined): Promise<Load> {
    const { plan, worker, planned } = parts;
    const host = { seed: plan.seed, worker, workers: plan.workers, topics: topicNames(plan), options: planned.options };
    return new Load(parts, (await factory?.(host)) ?? {});
  }

  private constructor(parts: LoadParts, driver: Driver) {
    this.#parts = parts;
    this.#driver = driver;
    this.#span = { fromMs: parts.plan.traced ? Infinity : -Infinity, untilMs: Infinity };
    this.#writing = new Uint32Array(parts.viewerPlan.size);
    this.#written = new Uint32Array(parts.viewerPlan.size);
    this.authors = hasViewerAuthors(parts.plan) ? new ViewerAuthors(parts) : undefined;
    this.#ownWrites = new OwnWrites(parts, sharedUnpacker(parts.plan.target, parts.viewerPlan.size));
    this.#timetables = [
      ...parts.planned.requests.map((load, index) => this.#requests(load, `r${index}`)),
      ...parts.plan.groups.flatMap(({ writes = [] }, group) =>
        writes.map((load, index) => this.#writes(load, `w${index}`, group)),
      ),
    ];
  }

  get isOver(): boolean {
    return this.#busy === 0 && this.#ownWrites.isIdle;
  }

  /** A viewer must not leave while this holds, or only the writes that came back quickly would be counted. */
  isWriting(viewer: number): boolean {
    return this.#writing[viewer]! > 0 || this.#ownWrites.isAwaitedBy(viewer);
  }

  /** The viewer has left, and another will get its place. */
  forget(viewer: number): void {
    this.#written[viewer] = 0;
    this.authors?.forget(viewer);
  }

  /** Wraps the protocol, if writes are to be looked for in its messages. Other runs' deliveries pay nothing. */
  watchMessages(protocol: ProtocolFactory): ProtocolFactory {
    const { plan } = this.#parts;
    if (!plan.groups.some(({ writes }) => writes?.some((load) => isLookedFor(load, plan)))) return protocol;
    return (host) =>
      protocol({
        ...host,
        message: (viewer, bytes, start, end, id, subject) => {
          this.#ownWrites.message(viewer, bytes, start, end);
          host.message(viewer, bytes, start, end, id, subject);
        },
      });
  }

  /** Wraps the way of syncing, if the driver has an interest in what viewers show. */
  watchStates(sync: SyncFactory): SyncFactory {
    const driver = this.#driver;
    if (driver.shown === undefined && driver.writes === undefined) return sync;
    const { viewerPlan, planned, clock, tally } = this.#parts;
    let showing = 0;
    const record = checkRecorder(planned.checks, () => tally.at(clock.atMs, this.#cohortOf(showing)));
    return (host) =>
      sync({
        ...host,
        show: (subscription, sequence, picture) => {
          const previous = Number.isNaN(host.sequence(subscription)) ? undefined : host.picture(subscription);
          const viewer = viewerPlan.viewerOf[subscription]!;
          host.show(subscription, sequence, picture);
          showing = viewer;
          try {
            this.#ownWrites.shown(viewer, picture.state);
            if (previous) driver.shown?.(picture.state, previous.state, record, viewerPlan.number[viewer]!);
          } catch (error) {
            this.#threw(error);
          }
        },
      });
  }

  start(startEpochMs: number, { protocol, cookies }: Pick<Connections, 'protocol' | 'cookies'>): void {
    const { planned, clock } = this.#parts;
    const parts = {
      ...this.#parts,
      explained: new Map(),
      checks: planned.checks,
      ownWrites: this.#ownWrites,
      protocol,
      cookies,
      startEpochMs,
    };
    for (const timetable of this.#timetables) void this.#track(() => clock.run(this.#withinSpan(timetable(parts))));
  }

  limitTo(span: LoadSpan): void {
    this.#span = span;
  }

  sweep(nowMs: number): void {
    for (const caller of this.#callers) caller.sweep(nowMs);
    this.#ownWrites.sweep(nowMs);
  }

  notes(): unknown {
    return this.#driver.notes?.();
  }

  #withinSpan({ dueAtMs, fire }: Timetable): Timetable {
    return {
      dueAtMs: (slot) => {
        const atMs = dueAtMs(slot);
        return atMs < this.#span.untilMs ? atMs : Infinity;
      },
      fire: (slot, atMs, lagMs) => atMs >= this.#span.fromMs && fire(slot, atMs, lagMs),
    };
  }

  #requests(load: RequestLoad, label: string): (parts: TurnParts) => Timetable {
    const { plan, worker } = this.#parts;
    const { name } = load;
    const act = load.url ? writtenRequest(load, label, plan) : actionIn(this.#driver.requests, 'requests', name);
    const caller = this.#caller(load.connections, load.timeout);
    return (parts) =>
      requestTimetable(load, plan, worker, (index, dueAtMs, lagMs) => {
        const account = { name, cohort: NO_COHORT, dueAtMs, lagMs };
        this.#take(account, () => act(turnOf(parts, caller, account, index)));
      });
  }

  #writes(load: WriteLoad, label: string, group: number): (parts: TurnParts) => Timetable {
    const { plan, table, placeholders } = this.#parts;
    const { name, timeout } = load;
    const isWritten = load.url !== undefined || load.send !== undefined;
    const place = eventWritesOf(plan.groups).indexOf(load);
    const event = place < 0 ? undefined : { authors: this.authors!, shape: place + (plan.publisher ? 1 : 0) };
    const act = isWritten
      ? writtenWrite(load, label, plan, placeholders, event)
      : actionIn(this.#driver.writes, 'writes', name);
    const caller = this.#caller(WRITE_CONNECTIONS, timeout);
    return (parts) =>
      seatTimetable({ ...load, name: `writes ${name}` }, group, parts, (viewer, round, dueAtMs, lagMs) => {
        const isIn = table.isIn(viewer) && table.phase[viewer] !== PHASE.gone;
        const subscription = isIn ? this.#nextSubscription(viewer) : undefined;
        if (subscription === undefined) return;
        const account = { name, cohort: this.#cohortOf(viewer), dueAtMs, lagMs };
        this.#take(account, async () => {
          this.#writing[viewer]!++;
          try {
            const turn = turnOf(parts, caller, { ...account, sender: { viewer, cookies: parts.cookies } }, round);
            await act(viewerTurnOf(parts, turn, account, subscription, timeout));
          } finally {
            this.#writing[viewer]!--;
          }
        });
      });
  }

  /** A viewer writes to each of its topics in turn, and passes over one that it is still switching to. */
  #nextSubscription(viewer: number): number | undefined {
    const { viewerPlan, table } = this.#parts;
    const isConnected = table.phase[viewer] === PHASE.subscribed;
    const ready = viewerPlan
      .subscriptionsOf(viewer)
      .filter((at) => !isConnected || table.stage[at] === STAGE.confirmed);
    return ready[this.#written[viewer]!++ % ready.length];
  }

  #caller(connections: number, timeoutMs: number): Caller {
    const { plan, planned } = this.#parts;
    const limits = { connections, timeoutMs, maxBodyBytes: plan.target.maxMessageSize };
    const caller = new Caller(this.#parts, limits, planned.baseUrl);
    this.#callers.push(caller);
    return caller;
  }

  #cohortOf(viewer: number): number {
    const { plan, viewerPlan } = this.#parts;
    return cohortOf(plan, viewerPlan.group[viewer]!, viewerPlan.endpoint[viewer]!);
  }

  #take({ name, dueAtMs }: Account, turn: () => Promise<void>): void {
    this.#parts.tally.at(dueAtMs).count(`request:${name}:turns`, 1);
    void this.#track(turn);
  }

  async #track(work: () => Promise<void>): Promise<void> {
    this.#busy++;
    try {
      await work();
    } catch (error) {
      this.#threw(error);
    }
    this.#busy--;
  }

  #threw(error: unknown): void {
    const { tally, clock } = this.#parts;
    const text = messageOf(error);
    // Only a whole secret can be found and blanked, so no word is cut short.
    const shown = text.length > 120 ? text.slice(0, 120).replace(/\S*$/, '') : text;
    tally.at(clock.now()).count(`cause:driverThrew:${shown}`, 1);
  }
}
