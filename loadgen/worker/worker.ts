import { startLinkTimetable } from '../links/link-timetable.ts';
import { cadenceOf } from '../plan/plan.ts';
import type { Pictures } from '../reading/pictures.ts';
import type { Load } from '../requests/load.ts';
import type { Tally } from '../tally/tally.ts';
import { BehindWatch } from './behind-watch.ts';
import { Crowd, type CrowdParts } from './crowd.ts';
import type { FromWorker, ToWorker } from './messages.ts';
import { RecoveryWatch } from './recovery-watch.ts';
import { Settlement } from './settlement.ts';
import { TopicSwitches } from './topic-switches.ts';
import { type SchedulerParts, ViewerScheduler } from './viewer-scheduler.ts';
import { PHASE } from './viewer-table.ts';

/** Once everyone has the last event, a copy of it may still be on its way. */
const LINGER_MS = 250;

/** Reading it takes a file descriptor, and a worker that has none left must live to say so. */
function residentBytes(): number {
  try {
    return process.memoryUsage.rss();
  } catch {
    return 0;
  }
}

export interface WorkerParts extends CrowdParts, Pick<SchedulerParts, 'makeToken' | 'reusesPlaces'> {
  readonly tally: Tally;
  readonly pictures: Pictures;
  readonly load: Load | undefined;
  send(message: FromWorker): void;
}

/** One share of the crowd, from the start of the run until its accounts are settled. */
export class Worker {
  readonly #parts: WorkerParts;
  readonly #crowd: Crowd;
  readonly #settlement: Settlement;
  readonly #scheduler: ViewerScheduler;
  readonly #switches: TopicSwitches;
  readonly #recoveries: RecoveryWatch;
  readonly #behind: BehindWatch;
  #startFlaps: (viewer: number) => void = () => undefined;
  #isFinishingLoad = false;
  #tickedAtMs = -Infinity;
  #drain: { endsAtMs: number; isReported: boolean } | undefined;

  constructor(parts: WorkerParts) {
    const { load, pictures } = parts;
    const crowd = new Crowd(parts, {
      cut: (viewer) => load?.authors?.cut(viewer),
      shown: (subscription) => this.#switches.shown(subscription),
    });
    const settlement = new Settlement(parts, pictures.reducer !== undefined);
    const isWriting = (viewer: number): boolean => load?.isWriting(viewer) ?? false;
    this.#parts = parts;
    this.#crowd = crowd;
    this.#behind = new BehindWatch(parts);
    this.#settlement = settlement;
    this.#switches = new TopicSwitches({ ...parts, crowd, settlement, isBusy: isWriting });
    this.#scheduler = new ViewerScheduler({
      ...parts,
      crowd,
      settlement,
      arrived: (viewer) => this.#startFlaps(viewer),
      isBusy: (viewer) =>
        isWriting(viewer) || this.#switches.isWaiting(viewer) || (load?.authors?.mustStay(viewer) ?? false),
      forget: (viewer) => load?.forget(viewer),
    });
    this.#recoveries = new RecoveryWatch(parts, (recovery) => parts.send({ type: 'recovery', recovery }));
  }

  /** By group: how many viewers it will bring. */
  get planned(): number[] {
    return this.#parts.viewerPlan.planned;
  }

  handle(message: Exclude<ToWorker, { type: 'plan' }>): void {
    const { plan, viewerPlan, clock, ledger, links, load, send } = this.#parts;
    switch (message.type) {
      case 'start':
        ledger.start(message.atEpochMs);
        clock.start(message.atMachineMs, (nowMs) => this.#beat(nowMs), cadenceOf(plan).beatMs);
        this.#startFlaps = startLinkTimetable(plan, viewerPlan, links, clock, (viewer, awayMs) =>
          this.#crowd.hangUp(viewer, awayMs),
        );
        this.#scheduler.start();
        this.#switches.start();
        load?.start(message.atEpochMs, this.#crowd.connections);
        break;
      case 'loadSpan':
        load?.limitTo(message.span);
        if (plan.origin === 'sightings')
          for (const at of viewerPlan.topic.keys()) ledger.endBy(at, message.span.untilMs);
        break;
      case 'finishLoad':
        this.#isFinishingLoad = true;
        break;
      case 'clockError':
        ledger.widenClockMargin(message.errorMs);
        break;
      case 'news':
        ledger.learn(message.news);
        break;
      case 'faultBegins':
        this.#recoveries.begins(message.fault, message.beganAtMs, clock.now());
        break;
      case 'faultHealed':
        this.#recoveries.healed(message.fault, message.beganAtMs, message.endedAtMs);
        break;
      case 'drain':
        this.#drain = { endsAtMs: clock.now() + plan.drainMs, isReported: false };
        break;
      case 'flush':
        this.#tick(clock.now());
        send({ type: 'flushed' });
        break;
      case 'settle':
        this.#settle(message.interrupted);
    }
  }

  #beat(nowMs: number): void {
    const { plan, load, send } = this.#parts;
    this.#switches.beat(nowMs);
    this.#scheduler.beat(nowMs);
    this.#recoveries.beat(nowMs);
    this.#behind.beat(nowMs);
    this.#watchDrain(nowMs);
    if (nowMs - this.#tickedAtMs < cadenceOf(plan).newsMs) return;
    this.#crowd.sweep(nowMs);
    load?.sweep(nowMs);
    this.#tick(nowMs);
    if (!this.#isFinishingLoad || !load?.isOver) return;
    this.#isFinishingLoad = false;
    send({ type: 'loadFinished', notes: load.notes() });
  }

  #watchDrain(nowMs: number): void {
    const drain = this.#drain;
    if (drain === undefined || drain.isReported || !this.#scheduler.joinsAreOver || !this.#switches.isIdle) return;
    if (nowMs >= drain.endsAtMs) {
      drain.isReported = true;
      this.#parts.send({ type: 'drained' });
    } else if (
      drain.endsAtMs > nowMs + LINGER_MS &&
      !this.#recoveries.isWatching &&
      this.#scheduler.isEveryoneDrained(nowMs)
    ) {
      drain.endsAtMs = nowMs + LINGER_MS;
    }
  }

  #tick(nowMs: number): void {
    const { tally, meter, ledger, load, send } = this.#parts;
    const { user, system } = process.cpuUsage();
    this.#tickedAtMs = nowMs;
    tally.at(nowMs).count('bytes:stream', this.#crowd.connections.bytesRead);
    this.#crowd.connections.bytesRead = 0;
    load?.authors?.tell();
    send({
      type: 'tick',
      tick: {
        ...ledger.takeReport(),
        atMs: nowMs,
        cells: tally.take(),
        connected: meter.connected,
        behind: this.#behind.byGroup,
        listening: meter.takeListening(),
        cpuSeconds: (user + system) / 1e6,
        memoryBytes: residentBytes(),
      },
    });
  }

  #settle(interrupted: boolean): void {
    const { plan, clock, table, viewerPlan, ledger, pictures, send } = this.#parts;
    const nowMs = clock.now();
    clock.stop();
    this.#crowd.joins.beat(Infinity);
    this.#recoveries.endAll(nowMs);
    ledger.seal();
    const settled = this.#settlement.closeAll(nowMs, interrupted ? nowMs - plan.drainMs : Infinity);
    this.#crowd.stop();
    this.#tick(nowMs);
    const topics = ledger.wrongs.topicAccounts;
    send({ type: 'settled', ...settled, topics, silentTopics: ledger.silentTopics, stateFailure: pictures.failure });
    // The sockets close with the process, which is far cheaper than closing each.
    for (let viewer = 0; viewer < viewerPlan.size; viewer++) {
      if (table.phase[viewer] === PHASE.subscribed) this.#crowd.connections.protocol.leave?.(viewer);
    }
  }
}
