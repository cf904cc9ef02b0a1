import { formatMs } from '../../contract/format.ts';
import { methodOf } from '../../contract/steps.ts';
import { topicName } from '../../loadgen/plan/plan.ts';
import type { PublishOutcome } from '../../loadgen/publishers/publisher.ts';
import type { FeedEvent } from '../../loadgen/publishing/feed.ts';
import { isErrorText } from '../../loadgen/reading/error-reply.ts';
import { parseJson } from '../../loadgen/reading/fields.ts';
import { whyNotJson } from '../../loadgen/reading/unreadable.ts';
import type { TracedEvent, TracedMessage, TraceStep } from '../../loadgen/worker/trace.ts';
import type { LiveRun } from '../live-run.ts';
import { counted, type Reading } from './conclusion.ts';
import { protocolAdvice } from './greetings.ts';
import { fieldHints, mismatchHints, sequenceHints } from './hints.ts';
import { shownBytes } from './shown-bytes.ts';

type Line = readonly [name: string, text: string, notes?: readonly string[]];
/** `atMs` is an epoch time. */
type Arrival = TracedEvent & { readonly atMs: number };

const MAX_LINE_CHARACTERS = 240;
/** Hiding secrets in all of a huge message would be slow. This reaches the end of any secret that starts in view. */
const SCRUBBED_PAST_LIMIT = 32_000;
const MAX_EVENTS_OF_BATCH = 5;
/** Only this many are shown of each kind of message that does not count, or they would bury those that do. */
const MAX_ALIKE = 3;
/** Later requests are like the first ones, and are shown only if they fail. */
const MAX_REQUESTS = 5;
/** A protocol's own messages are shown this many times each way, which covers any handshake. */
const MAX_WIRE_LINES = 12;
const UNFLUSHED =
  'The stream is compressed, so neither a viewer nor a browser gets an event until the server flushes its compressor.';
const CACHE_READINGS: Record<string, string> = {
  'snapshot:hit': 'reads as a hit',
  'snapshot:miss': 'reads as a miss',
  'snapshot:unmarked': 'is not in the reply, so there is no hit rate: see snapshot.cacheHeader',
};

/** Secrets go first, since one that was cut short or escaped would no longer be recognised. */
export function printable(text: string, redact: (text: string) => string, limit: number = MAX_LINE_CHARACTERS): string {
  const scrubbed = redact(text.slice(0, limit + SCRUBBED_PAST_LIMIT));
  const shown = scrubbed
    .slice(0, limit)
    .replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`);
  const cut = Math.max(0, scrubbed.length - limit) + Math.max(0, text.length - limit - SCRUBBED_PAST_LIMIT);
  return cut > 0 ? `${shown}… (${counted(cut, 'more character')})` : shown;
}

/** Prints the steps of a traced run as they happen. It only shows them: the run's own ledger judges them. */
export class Transcript {
  readonly #live: LiveRun;
  readonly #print: (line: string) => void;
  /** How many of each kind of message or request there have been. */
  readonly #alike = new Map<string, number>();
  readonly #arrivals: Arrival[] = [];
  /** The events that the target accepted. */
  readonly #sent: FeedEvent[] = [];
  /** Sentences that name a key to set, for a probe that does not end well. */
  readonly advice = new Set<string>();
  #events = 0;
  #passedOver = 0;

  constructor(live: LiveRun, print: (line: string) => void) {
    this.#live = live;
    this.#print = print;
  }

  /** `isAwaited` is false for what comes before any event can be owed. */
  show(step: TraceStep, atMs: number, isAwaited: boolean): void {
    const [name, text, notes] = this.#describe(step, this.#startEpochMs + atMs, isAwaited) ?? [];
    const who = this.#live.plan.groups[0]!.count > 1 && step.viewer !== undefined ? `[viewer ${step.viewer}] ` : '';
    if (name !== undefined) this.#line(name, who + text, notes, atMs);
  }

  /** Undefined for a step that is not shown. */
  #describe(step: TraceStep, atEpochMs: number, isAwaited: boolean): Line | undefined {
    switch (step.type) {
      case 'connected':
        return ['connected', ''];
      case 'opened':
        return ['open', 'the handshake is done'];
      case 'subscribed': {
        const how = step.isConfirmed
          ? 'confirmed'
          : 'nothing confirms it, so events are owed from half a second after this';
        return [
          'subscribed',
          this.#label(step.topic) + (Number.isNaN(step.head) ? how : `${how}, at sequence ${step.head}`),
        ];
      }
      case 'message':
        return this.#message(step, atEpochMs, isAwaited);
      case 'sent':
      case 'received': {
        const text = shownBytes(step.latin1, this.#live.loaded.redact);
        if (step.type === 'received') {
          this.#recognise(text);
          if (text.startsWith('HTTP 200, compressed')) this.advice.add(UNFLUSHED);
          this.#advise(this.#whyUnreadByStep(step.latin1));
        }
        return this.#countAlike(step.type) > MAX_WIRE_LINES ? undefined : [step.type, text];
      }
      case 'snapshot': {
        const { sequence: path, cacheHeader } = this.#live.plan.target.snapshot!;
        if (step.sequence === undefined)
          return ['snapshot', step.text, sequenceHints('snapshot.sequence', path, parseJson(step.text), Date.now())];
        const cache = `the header ${cacheHeader} ${CACHE_READINGS[step.counter]}`;
        return ['snapshot', step.text, [`sequence ${step.sequence} from "${path}"`, cache]];
      }
      case 'step': {
        const { name, http, expect, send } = step.step;
        const notes = [step.said ?? [], step.captured.length > 0 ? `captured ${step.captured.join(', ')}` : []];
        const wanted = expect ? `expect ${JSON.stringify(expect)}` : send === undefined ? 'function' : `send ${send}`;
        return ['step', `${name}: ${http ? `${methodOf(http)} ${http.url}` : wanted}`, notes.flat()];
      }
      case 'write':
        return ['write', step.text];
      case 'request':
        if (step.ok && this.#countAlike('request') > MAX_REQUESTS) return undefined;
        return ['request', `${step.route} ${step.body}`, [step.reply]];
      case 'joined':
        return undefined;
      case 'failed':
        this.#recognise(step.cause);
        return step.kind === 'snapshotFailures' ? ['snapshot', `failed: ${step.cause}`] : ['ended', step.cause];
    }
  }

  publishing({ topic, item }: FeedEvent, body: string): void {
    this.#line(`publish ${item + 1}`, this.#label(topic) + body);
  }

  /** Gives the event's sequence, which is NaN if it has none. `path` is `publish.ack.sequence`. */
  published(event: FeedEvent, outcome: PublishOutcome, path: string | undefined): number {
    if (outcome.fate !== 'accepted') {
      this.#line(outcome.fate, outcome.cause, outcome.reply ? [outcome.reply] : []);
      return NaN;
    }
    const { target } = this.#live;
    const { reply = '' } = outcome;
    const sequence = target.feed?.sequenceIn?.(reply) ?? event.sequence;
    this.#line(
      'accepted',
      reply,
      path === undefined ? [] : sequenceHints('publish.ack.sequence', path, parseJson(reply), Date.now()),
    );
    if (isErrorText(reply))
      this.advice.add('The reply to a publish reads like a refusal: if it is one, set publish.accepted.');
    this.#sent.push({ ...event, sequence });
    return sequence;
  }

  /** Says whether each event that was published on a topic that the viewer holds came back. */
  fates(): void {
    const held = this.#live.plan.groups[0]!.topics ?? 1;
    for (const sent of this.#sent.filter(({ topic }) => topic < held)) {
      const echo = this.#arrivals.find((arrival) => this.#isEcho(arrival, sent));
      const fate = echo ? `came back after ${formatMs(echo.atMs - sent.sentAtEpochMs)}` : 'did not come back';
      this.#line(`event ${sent.item + 1}`, this.#label(sent.topic) + fate);
    }
  }

  reading(): Reading {
    return { awaited: this.#arrivals, events: this.#events, passedOver: this.#passedOver };
  }

  get #startEpochMs(): number {
    return this.#live.run.startEpochMs ?? 0;
  }

  /** Topics and authors each count from 1, so an equal sequence is not enough where the message says more. */
  #isEcho({ sequence, sentAt, topic, atMs }: Arrival, sent: FeedEvent): boolean {
    if (atMs + 1 < sent.sentAtEpochMs || (topic >= 0 && topic !== sent.topic)) return false;
    const stamped = this.#sent.find(({ sentAtEpochMs }) => Math.abs(sentAt - sentAtEpochMs) < 1);
    return this.#live.plan.sequenced ? sequence === sent.sequence && (stamped ?? sent) === sent : stamped === sent;
  }

  #isHistory({ sentAt, stampErrorMs }: Arrival): boolean {
    return sentAt + stampErrorMs < this.#startEpochMs;
  }

  #label(topic: number): string {
    const { plan } = this.#live;
    return plan.topics.count > 1 ? `[${topicName(plan, topic)}] ` : '';
  }

  #advise(unreadable: string | undefined): void {
    if (unreadable?.includes('target.')) this.advice.add(`A message could not be read: ${unreadable}.`);
  }

  /** What comes while a step waits is not yet read as a message. */
  #whyUnreadByStep(latin1: string): string | undefined {
    const { protocol, split, encoding = 'json' } = this.#live.plan.target;
    const isPlain = protocol === 'websocket' && split === undefined && encoding === 'json';
    if (!isPlain || latin1.startsWith('HTTP') || parseJson(latin1) !== undefined) return undefined;
    return whyNotJson(Buffer.from(latin1, 'latin1'));
  }

  #recognise(said: string): void {
    const advice = protocolAdvice(said, this.#live.plan.target.protocol);
    if (advice !== undefined) this.advice.add(advice);
  }

  #countAlike(kind: string): number {
    const alike = (this.#alike.get(kind) ?? 0) + 1;
    this.#alike.set(kind, alike);
    return alike;
  }

  #line(name: string, text: string, notes: readonly string[] = [], atMs: number = this.#live.run.nowMs): void {
    const { redact } = this.#live.loaded;
    this.#print(`${formatMs(atMs).padStart(8)}  ${name.padEnd(12)}${printable(text, redact)}`.trimEnd());
    for (const note of notes) this.#print(`${' '.repeat(24)}${printable(note, redact)}`);
  }

  #message(
    { latin1, id, payload, events, isConfirmation, passedOver, unreadable }: TracedMessage,
    atMs: number,
    isAwaited: boolean,
  ): Line | undefined {
    const text = shownBytes(latin1, this.#live.loaded.redact);
    if (passedOver !== undefined) this.#recognise(text);
    this.#advise(unreadable);
    const arrivals = events.map((event) => ({ ...event, atMs }));
    if (isAwaited) for (const arrival of arrivals) this.#arrivals.push(arrival);
    this.#events += events.length;
    if (passedOver !== undefined) this.#passedOver++;
    const isOld = arrivals.every((arrival) => this.#isHistory(arrival));
    const kind = passedOver ?? (!isConfirmation && (!isAwaited || isOld) ? 'earlier event' : undefined);
    const alike = kind === undefined ? 0 : this.#countAlike(`${isAwaited} ${kind}`);
    if (alike === MAX_ALIKE + 1) return ['message', `(more like those are not shown: ${kind})`];
    if (alike > MAX_ALIKE) return undefined;

    const notes = arrivals.slice(0, MAX_EVENTS_OF_BATCH).map((arrival) => this.#noteOn(arrival));
    if (arrivals.length > notes.length) notes.push(`and ${counted(arrivals.length - notes.length, 'more event')}`);
    if (passedOver !== undefined) notes.push(`passed over: ${passedOver}`);
    const { fields, subscribed } = this.#live.plan.target;
    if (payload !== undefined && !isConfirmation) {
      notes.push(...fieldHints(fields, payload, Date.now(), id));
      if (subscribed !== undefined && passedOver !== undefined && !isAwaited)
        notes.push(...mismatchHints(subscribed.where, payload).map((hint) => `no confirmation: ${hint}`));
    }
    return ['message', id === undefined ? text : `[id ${id}] ${text}`, notes];
  }

  #noteOn(arrival: Arrival): string {
    const { sequence, sentAt, stampErrorMs, atMs } = arrival;
    const { fields } = this.#live.plan.target;
    const from = (path: string | undefined): string => `from ${path === undefined ? 'the decoder' : `"${path}"`}`;
    const parts = [Number.isNaN(sequence) ? 'no sequence' : `sequence ${sequence} ${from(fields.sequence)}`];
    if (Number.isNaN(sentAt)) parts.push('no timestamp');
    else parts.push(`sent ${new Date(sentAt).toJSON()} ${from(fields.sentAt)}`, `age ${formatMs(atMs - sentAt)}`);
    if (stampErrorMs > 0) parts.push(`whole seconds add up to ${formatMs(stampErrorMs)} to it`);
    if (this.#isHistory(arrival)) parts.push('from before the join');
    return `event: ${parts.join(', ')}`;
  }
}
