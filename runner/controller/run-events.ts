import type { Doubt } from '../../contract/doubt.ts';
import type { EventRecord, Progress } from '../../loadgen/ledger/event-record.ts';
import type { Finding } from '../../loadgen/ledger/event-source.ts';
import { cadenceOf, hasViewerAuthors, type Plan, topicName } from '../../loadgen/plan/plan.ts';
import type { Publishing } from '../../loadgen/publishing/publishing.ts';
import type { Measurable } from '../../loadgen/tally/scope.ts';
import type { Tally } from '../../loadgen/tally/tally.ts';
import type { FromWorker, Tick, Written } from '../../loadgen/worker/messages.ts';
import { EventRelay } from './event-relay.ts';
import type { RunPart } from './part.ts';
import { TopicLiveness } from './topic-liveness.ts';
import type { WorkerPool } from './worker-pool.ts';

interface RunEventsHost {
  readonly plan: Plan;
  readonly tally: Tally;
  readonly pool: WorkerPool;
  readonly run: { readonly nowMs: number };
}

/** Findings that are doubts of the same name. */
const DOUBTFUL = ['sequenceRestarted', 'topicsUnknown', 'numbersUnseen', 'snapshotAhead'] as const;

/** The controller's side of the ledger: gathers what authors wrote and workers saw, and tells every worker. */
export class RunEvents implements RunPart {
  readonly relay: EventRelay;
  /** The publishing part sets this when it begins. */
  publishing: Publishing | undefined;
  /** Called when a worker saw an event that no other had, or one whose fate was unknown. */
  onSighted: ((record: EventRecord) => void) | undefined;

  readonly #host: RunEventsHost;
  readonly #findings = new Set<Finding>();
  /** Only a run that watches without publishing has this. */
  readonly #liveness: TopicLiveness | undefined;
  /** For each worker, the time up to which it has reported all that its viewers saw or wrote. */
  readonly #toldThroughMs: number[];
  readonly #viewersTell: boolean;
  readonly #silentTopics = new Set<number>();
  #newestWriteMs = -Infinity;
  #newestSightingMs = -Infinity;

  constructor(host: RunEventsHost) {
    const { plan } = host;
    this.#host = host;
    this.#toldThroughMs = new Array<number>(plan.workers).fill(-Infinity);
    this.#viewersTell = plan.origin !== 'authors' || hasViewerAuthors(plan);
    this.#liveness = plan.origin === 'sightings' ? new TopicLiveness(plan) : undefined;
    this.relay = new EventRelay(
      (news) => host.pool.broadcast({ type: 'news', news }),
      () => this.#progress(),
    );
  }

  /** What the workers have found that they can and cannot measure. */
  get measurable(): Pick<Measurable, 'sequences' | 'routing' | 'wasReturned'> {
    const findings = this.#findings;
    return {
      sequences: !findings.has('lossUnknown') && !findings.has('topicsUnknown'),
      routing: !findings.has('routingUnknown') && !findings.has('topicsUnknown'),
      wasReturned: findings.has('compared') ? (shape, key) => findings.has(`returned:${shape}:${key}`) : undefined,
    };
  }

  hear(worker: number, message: FromWorker): void {
    if (message.type === 'tick') this.#ticked(worker, message.tick);
    if (message.type === 'written') this.#written(worker, message.written);
    if (message.type === 'settled') for (const topic of message.silentTopics) this.#silentTopics.add(topic);
  }

  doubts(): Doubt[] {
    const { plan, run } = this.#host;
    const doubts: Doubt[] = [];
    if (this.#liveness !== undefined && run.nowMs > plan.durationMs) {
      const isTooShortForSilence = (plan.target.maxSilence ?? 0) >= plan.durationMs;
      if (isTooShortForSilence && this.#newestSightingMs < plan.durationMs) doubts.push({ kind: 'livenessUnknown' });
      const [topic] = this.#liveness.doubtfulTopics;
      if (topic !== undefined) doubts.push({ kind: 'topicUnwatched', topic: topicName(plan, topic) });
    }
    // Where loss is known, a starved viewer's events have been counted as lost.
    if (this.#findings.has('viewerStarved') && this.#findings.has('lossUnknown'))
      doubts.push({ kind: 'viewersStarved' });
    return [...doubts, ...DOUBTFUL.filter((kind) => this.#findings.has(kind)).map((kind) => ({ kind }))];
  }

  #ticked(worker: number, { atMs, sightings, findings, listening }: Tick): void {
    const { plan, tally } = this.#host;
    for (const finding of findings) this.#findings.add(finding);
    this.#liveness?.heard(sightings, listening);
    for (const record of sightings) {
      // With one worker there is nothing to relay, and no event is reported twice.
      if (plan.workers > 1 && !this.relay.sight(record)) continue;
      this.onSighted?.(record);
      this.#newestSightingMs = Math.max(this.#newestSightingMs, record.dueAtMs);
      if (plan.origin !== 'authors' && plan.sequenced && record.dueAtMs >= 0)
        tally.at(record.dueAtMs).count('event:accepted', 1);
    }
    if (plan.origin !== 'authors') this.#toldThroughMs[worker] = atMs;
  }

  #written(worker: number, { records, cuts, throughMs }: Written): void {
    const { plan, tally } = this.#host;
    for (const record of records) {
      this.relay.tell(record);
      this.#newestWriteMs = Math.max(this.#newestWriteMs, record.dueAtMs);
      // The figures under `events` are the publisher's, but the timeline shows writes where there is none.
      if (plan.publisher === undefined) tally.at(record.dueAtMs).count('event:accepted', 1);
    }
    for (const cut of cuts) this.relay.tellCut(cut);
    this.#toldThroughMs[worker] = throughMs;
  }

  beat(): void {
    // Bytes may wait for a busy worker, so what it reported last says nothing sure of the moments before that.
    this.#liveness?.advance(this.#workersThroughMs() - cadenceOf(this.#host.plan).beatMs);
    this.relay.flush();
  }

  /** Call this once all workers have settled. A topic's silence counts once, unless its viewers have counted theirs. */
  countSilences(): void {
    for (const { topic, fromMs } of this.#liveness?.silences ?? [])
      if (!this.#silentTopics.has(topic)) this.#host.tally.at(fromMs).count('silences', 1);
  }

  #workersThroughMs(): number {
    const times = this.#host.pool.working.map((worker) => this.#toldThroughMs[worker]!);
    return times.length === 0 ? -Infinity : Math.min(...times);
  }

  #progress(): Progress {
    const { publishing } = this;
    const liveness = this.#liveness;
    const { origin } = this.#host.plan;
    const ofViewersMs = liveness?.activeThroughMs ?? (origin === 'log' ? Infinity : this.#newestWriteMs);
    return {
      publishedThroughMs: Math.min(
        publishing?.publishedThroughMs ?? Infinity,
        this.#viewersTell ? this.#workersThroughMs() : Infinity,
      ),
      dueThroughMs: publishing?.dueThroughMs ?? Infinity,
      activeThroughMs: publishing?.activeThroughMs ?? ofViewersMs,
      isSilent: liveness?.isAnySilent ?? false,
    };
  }
}
