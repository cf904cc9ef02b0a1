import { messageOf } from '../../contract/errors.ts';
import { seededRandom } from '../../contract/random.ts';
import { ImpairedLink } from '../links/impaired-link.ts';
import { startLinkTimetable } from '../links/link-timetable.ts';
import { cadenceOf, cohortOf, type Plan } from '../plan/plan.ts';
import { rosterOf } from '../plan/roster.ts';
import { MessageReader } from '../reading/message-reader.ts';
import { Pictures } from '../reading/pictures.ts';
import type { Load } from '../requests/load.ts';
import { snapshotSync } from '../sync/snapshot-sync.ts';
import { streamSync } from '../sync/stream-sync.ts';
import { Tally } from '../tally/tally.ts';
import { Agenda } from './agenda.ts';
import { Crowd, type CrowdParts } from './crowd.ts';
import { Dialer } from './dialer.ts';
import type { Channel, FromWorker, ToWorker } from './messages.ts';
import { Pace } from './pace.ts';
import { RecoveryWatch } from './recovery-watch.ts';
import { settle } from './settlement.ts';
import { type CodeLoader, protocolOf, viewerPlaceholders } from './viewer-code.ts';
import { PHASE, ViewerTable } from './viewer-table.ts';
import { Witness } from './witness.ts';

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

type Line = Channel<FromWorker, ToWorker>;

/** Runs one share of the crowd for a controller. Resolves when the run is settled; the caller then ends the process. */
export function runWorker(channel: Line, loadCode: CodeLoader): Promise<void> {
  return new Promise((done) => {
    let worker: Worker | undefined;
    channel.onMessage((message) => {
      if (message.type !== 'plan') {
        worker?.handle(message);
        if (message.type === 'settle') done();
        return;
      }
      prepare(message.plan, message.worker, channel, loadCode).then(
        (prepared) => {
          worker = prepared;
          channel.send({ type: 'ready', planned: worker.planned() });
        },
        (error: unknown) => channel.send({ type: 'broken', reason: messageOf(error) }),
      );
    });
  });
}

async function prepare(plan: Plan, index: number, channel: Line, loadCode: CodeLoader): Promise<Worker> {
  const code = plan.code === undefined ? {} : await loadCode(plan.code);
  const roster = rosterOf(plan, index);
  const tally = new Tally();
  const pace = new Pace(tally);
  const pictures = new Pictures(code.state, plan.topics.count);
  const table = new ViewerTable(roster.size, pictures.initial);
  const recorder = tally.byViewer(
    (viewer) => cohortOf(plan, roster.group[viewer]!, roster.endpoint[viewer]!),
    (viewer) => cohortOf(plan, roster.group[viewer]!, table.fellBehindAt[viewer]!),
  );
  const dialer = new Dialer(plan.target.tls);
  const placeholders = await viewerPlaceholders(plan, roster, code);
  const protocol = await protocolOf(plan, code);
  const sync = code.sync ?? (plan.target.snapshot ? snapshotSync : streamSync);
  const loadParts = { plan, roster, table, pace, tally, dialer, placeholders, worker: index };
  const load =
    plan.load &&
    (await (await import('../requests/load.ts')).Load.prepare({ ...loadParts, planned: plan.load }, code.driver));
  const parts: CrowdParts = {
    plan,
    roster,
    pace,
    recorder,
    table,
    initial: pictures.initial,
    witness: new Witness(plan, roster, table, pace, recorder),
    dialer,
    placeholders,
    protocol: load?.watchMessages(protocol) ?? protocol,
    links: plan.groups.map(
      ({ name, link }) => link && new ImpairedLink(link, pace, seededRandom(plan.seed, `${name} ${index}`)),
    ),
    sync: load?.watchStates(sync) ?? sync,
    reader: ({ protocol }) =>
      new MessageReader(plan, { decode: code.decode, unwrap: protocol.unwrap?.bind(protocol) }, pictures),
  };
  return new Worker(parts, tally, channel, load);
}

class Worker {
  readonly #parts: CrowdParts;
  readonly #tally: Tally;
  readonly #channel: Line;
  readonly #crowd: Crowd;
  readonly #agenda: Agenda;
  readonly #recoveries: RecoveryWatch;
  readonly #load: Load | undefined;
  #isFinishingLoad = false;
  #tickedAtMs = -Infinity;
  #drain: { endsAtMs: number; isReported: boolean } | undefined;

  constructor(parts: CrowdParts, tally: Tally, channel: Line, load: Load | undefined) {
    this.#load = load;
    this.#parts = parts;
    this.#tally = tally;
    this.#channel = channel;
    this.#crowd = new Crowd(parts);
    this.#agenda = new Agenda(parts, this.#crowd);
    this.#recoveries = new RecoveryWatch(parts, (recovery) => channel.send({ type: 'recovery', recovery }));
  }

  planned(): number[] {
    const counts = this.#parts.plan.groups.map(() => 0);
    for (const group of this.#parts.roster.group) counts[group]!++;
    return counts;
  }

  handle(message: Exclude<ToWorker, { type: 'plan' }>): void {
    const { plan, roster, pace, witness, links } = this.#parts;
    switch (message.type) {
      case 'start':
        witness.startedAtEpochMs = message.atEpochMs;
        pace.start(message.atMachineMs, (nowMs) => this.#beat(nowMs), cadenceOf(plan).beatMs);
        startLinkTimetable(plan, roster, links, pace, (viewer, awayMs) => this.#crowd.hangUp(viewer, awayMs));
        this.#agenda.admit();
        this.#load?.start(message.atEpochMs, this.#crowd.connections.protocol);
        break;
      case 'finishLoad':
        this.#isFinishingLoad = true;
        break;
      case 'clockError':
        witness.ledger.clockMarginMs = message.errorMs;
        break;
      case 'news':
        witness.intake.learn(message.news);
        break;
      case 'faultBegins':
        this.#recoveries.nextFaultBegins(pace.now());
        break;
      case 'faultHealed':
        this.#recoveries.healed(message.fault, message.beganAtMs, message.endedAtMs);
        break;
      case 'drain':
        this.#drain = { endsAtMs: pace.now() + plan.drainMs, isReported: false };
        break;
      case 'flush':
        this.#tick(pace.now());
        this.#channel.send({ type: 'flushed' });
        break;
      case 'settle':
        this.#settle(message.interrupted);
    }
  }

  #beat(nowMs: number): void {
    this.#agenda.beat(nowMs, this.#load);
    this.#recoveries.beat(nowMs);
    this.#watchDrain(nowMs);
    if (nowMs - this.#tickedAtMs < cadenceOf(this.#parts.plan).newsMs) return;
    this.#crowd.sweep(nowMs);
    this.#load?.sweep(nowMs);
    this.#tick(nowMs);
    if (!this.#isFinishingLoad || !this.#load?.isOver) return;
    this.#isFinishingLoad = false;
    this.#channel.send({ type: 'loadFinished', notes: this.#load.notes() });
  }

  #watchDrain(nowMs: number): void {
    const drain = this.#drain;
    if (drain === undefined || drain.isReported || !this.#agenda.joinsAreOver) return;
    if (nowMs >= drain.endsAtMs) {
      drain.isReported = true;
      this.#channel.send({ type: 'drained' });
    } else if (
      drain.endsAtMs > nowMs + LINGER_MS &&
      !this.#recoveries.isWatching &&
      this.#agenda.isEveryoneDrained(nowMs)
    ) {
      drain.endsAtMs = nowMs + LINGER_MS;
    }
  }

  #tick(nowMs: number): void {
    const { intake, connected } = this.#parts.witness;
    const { user, system } = process.cpuUsage();
    this.#tickedAtMs = nowMs;
    this.#tally.at(nowMs).count('bytes:stream', this.#crowd.connections.bytesRead);
    this.#crowd.connections.bytesRead = 0;
    this.#channel.send({
      type: 'tick',
      tick: {
        atMs: nowMs,
        cells: this.#tally.take(),
        connected,
        sightings: intake.takeSightings(),
        clockErrorMs: intake.clockErrorMs,
        cpuSeconds: (user + system) / 1e6,
        memoryBytes: residentBytes(),
      },
    });
  }

  #settle(interrupted: boolean): void {
    const { pace, table, roster } = this.#parts;
    const nowMs = pace.now();
    pace.stop();
    this.#recoveries.endAll(nowMs);
    const settlement = settle(this.#parts, nowMs, interrupted);
    this.#tick(nowMs);
    this.#channel.send({ type: 'settled', ...settlement });
    // The sockets close with the process, which is far cheaper than closing each.
    for (let viewer = 0; viewer < roster.size; viewer++) {
      if (table.phase[viewer] === PHASE.subscribed) this.#crowd.connections.protocol.leave?.(viewer);
    }
  }
}
