import type { EventRecord } from '../../loadgen/ledger/event-record.ts';
import type { Plan } from '../../loadgen/plan/plan.ts';
import type { Listening } from '../../loadgen/worker/messages.ts';

/** Timestamps may be cut to whole seconds. */
const STAMP_SLACK_MS = 1000;

interface Topic {
  /** How many workers have a viewer listening to it. */
  listeners: number;
  /** When its head last moved or, before that, when it was first listened to. */
  movedAtMs: number;
  /** Since when it has been listened to without a break, and has not moved. */
  quietSinceMs: number;
  listenedUntilMs: number;
  /** Whether the current silence has been counted. */
  isSilent: boolean;
  /** The newest event of each author. */
  readonly heads: Map<string, EventRecord>;
}

export interface Silence {
  readonly topic: number;
  readonly fromMs: number;
}

/**
 * Whether each watched topic is alive, which it is while its head moves. That is judged for the topic, from what all the
 * workers saw, so it does not matter who was watching, for how long, or on what link.
 */
export class TopicLiveness {
  readonly silences: Silence[] = [];
  readonly #maxSilenceMs: number;
  readonly #durationMs: number;
  /** The longest that a link delays an event, and the spans in which a link reads nothing. */
  readonly #delayMs: number;
  readonly #unreadSpans: readonly { at: number; for: number }[];
  readonly #topics = new Map<number, Topic>();
  /** Workers report at their own pace, so what they say waits until it can be put in order. */
  #pending: { readonly atMs: number; readonly what: Listening | EventRecord }[] = [];
  #throughMs = -Infinity;

  constructor({ target, durationMs, groups }: Pick<Plan, 'target' | 'durationMs' | 'groups'>) {
    const links = groups.flatMap(({ link }) => link ?? []);
    this.#maxSilenceMs = target.maxSilence ?? Infinity;
    this.#durationMs = durationMs;
    this.#delayMs = Math.max(0, ...links.map(({ latency = 0, jitter = 0 }) => latency + jitter));
    this.#unreadSpans = links.flatMap(({ stall, silent }) => [stall ?? [], silent ?? []].flat());
  }

  /** Every topic that is being listened to has moved since this time. */
  get activeThroughMs(): number {
    let oldestMs = Infinity;
    for (const { listeners, movedAtMs, heads } of this.#topics.values())
      if (listeners > 0) oldestMs = Math.min(oldestMs, heads.size > 0 ? movedAtMs : -Infinity);
    return oldestMs === Infinity ? -Infinity : oldestMs;
  }

  get isAnySilent(): boolean {
    for (const { isSilent, listeners } of this.#topics.values()) if (isSilent && listeners > 0) return true;
    return false;
  }

  /** Topics that seem to have been silent for too long, which is unproven since no viewer listened all that time. */
  get doubtfulTopics(): number[] {
    return [...this.#topics].flatMap(([index, topic]) => {
      const heardUntilMs = topic.listeners > 0 ? this.#throughMs : topic.listenedUntilMs;
      return !topic.isSilent && this.#stillMs(topic, heardUntilMs) > this.#maxSilenceMs + this.#delayMs ? index : [];
    });
  }

  heard(sightings: readonly EventRecord[], listening: readonly Listening[]): void {
    for (const what of listening) this.#pending.push({ atMs: what.atMs, what });
    for (const what of sightings) this.#pending.push({ atMs: what.acceptedAtMs, what });
  }

  /** Takes in the reports up to `throughMs`, by which time every worker must have reported all that it saw. */
  advance(throughMs: number): void {
    const ready = this.#pending.filter(({ atMs }) => atMs <= throughMs).sort((a, b) => a.atMs - b.atMs);
    this.#pending = this.#pending.filter(({ atMs }) => atMs > throughMs);
    for (const { atMs, what } of ready) {
      const topic = this.#topics.get(what.topic) ?? {
        listeners: 0,
        movedAtMs: atMs,
        quietSinceMs: atMs,
        listenedUntilMs: atMs,
        isSilent: false,
        heads: new Map(),
      };
      this.#topics.set(what.topic, topic);
      if ('change' in what) this.#listen(topic, what);
      else this.#move(topic, what);
    }
    this.#throughMs = throughMs;
    for (const [index, topic] of this.#topics) this.#noteSilence(index, topic, throughMs);
  }

  #listen(topic: Topic, { topic: index, atMs, change }: Listening): void {
    this.#noteSilence(index, topic, atMs);
    if (topic.listeners === 0) topic.quietSinceMs = atMs;
    topic.listeners += change;
    topic.listenedUntilMs = atMs;
  }

  #move(topic: Topic, record: EventRecord): void {
    const head = topic.heads.get(record.author);
    if (head !== undefined && record.sequence <= head.sequence) return;
    const atMs = record.acceptedAtMs - record.lagMs;
    // Even where no viewer was reading, two events in a row show by their stamps how long the topic was still.
    const isNext = head !== undefined && topic.heads.size === 1 && record.sequence === head.sequence + 1;
    const isProven = isNext && record.dueAtMs - head.dueAtMs > this.#maxSilenceMs + STAMP_SLACK_MS;
    this.#noteSilence(record.topic, topic, atMs, isProven);
    topic.heads.set(record.author, record);
    topic.movedAtMs = record.acceptedAtMs;
    topic.quietSinceMs = record.acceptedAtMs;
    topic.isSilent = false;
  }

  /** Only the time before the end of the run counts, since a feed may well end with it. */
  #stillMs({ movedAtMs }: Topic, atMs: number): number {
    return Math.min(atMs, this.#durationMs) - movedAtMs;
  }

  #noteSilence(index: number, topic: Topic, atMs: number, isProven: boolean = false): void {
    if (topic.isSilent || this.#stillMs(topic, atMs) <= this.#maxSilenceMs) return;
    let listenedMs = topic.listeners > 0 ? atMs - topic.quietSinceMs - this.#delayMs : 0;
    for (const span of this.#unreadSpans)
      listenedMs -= Math.max(0, Math.min(atMs, span.at + span.for) - Math.max(topic.quietSinceMs, span.at));
    if (listenedMs <= this.#maxSilenceMs && !isProven) return;
    topic.isSilent = true;
    this.silences.push({ topic: index, fromMs: topic.movedAtMs });
  }
}
