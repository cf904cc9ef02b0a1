import { formatMs } from '../../contract/format.ts';
import type { Plan } from '../../loadgen/plan/plan.ts';
import { parseJson } from '../../loadgen/reading/fields.ts';
import { type Arrival, counted, type Evidence, isHistory } from './findings.ts';
import { fieldHints, mismatchHints, sequenceHints } from './hints.ts';
import type { Exchange } from './prompter.ts';
import type { SeenMessage, SeenSnapshot } from './viewer.ts';

export interface Terminal {
  print(line: string): void;
  redact(text: string): string;
}

const MAX_LINE_CHARACTERS = 240;
/** Scrubbing all of a huge message would hold up the next. This is far enough for any secret that starts in view. */
const SCRUBBED_PAST_LIMIT = 32_000;
const MAX_EVENTS_OF_BATCH = 5;
/** So many of each kind of message that does not count, or a busy socket would bury those that do. */
const MAX_ALIKE = 3;
const CACHE_READINGS: Record<string, string> = {
  'snapshot:hit': 'reads as a hit',
  'snapshot:miss': 'reads as a miss',
  'snapshot:unmarked': 'is not in the reply, so there is no hit rate: see snapshot.cacheHeader',
};

/** Secrets go first, since one that was cut short or escaped would no longer be recognised. */
export function printable(text: string, redact: Terminal['redact'], limit: number = MAX_LINE_CHARACTERS): string {
  const scrubbed = redact(text.slice(0, limit + SCRUBBED_PAST_LIMIT));
  const shown = scrubbed
    .slice(0, limit)
    .replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`);
  const cut = Math.max(0, scrubbed.length - limit) + Math.max(0, text.length - limit - SCRUBBED_PAST_LIMIT);
  return cut > 0 ? `${shown}… (${counted(cut, 'more character')})` : shown;
}

/** Says what the probe sees, as it happens. */
export class Transcript {
  readonly #plan: Plan;
  readonly #evidence: Evidence;
  readonly #terminal: Terminal;
  readonly #alike = new Map<string, number>();

  constructor(plan: Plan, evidence: Evidence, terminal: Terminal) {
    this.#plan = plan;
    this.#evidence = evidence;
    this.#terminal = terminal;
  }

  step(name: string, text: string, notes: readonly string[] = []): void {
    const { print, redact } = this.#terminal;
    const time = formatMs(Date.now() - this.#evidence.startedAtMs).padStart(8);
    print(`${time}  ${name.padEnd(12)}${printable(text, redact)}`.trimEnd());
    for (const note of notes) print(`${' '.repeat(24)}${printable(note, redact)}`);
  }

  /** `isAwaited` is false for what comes before the probe has published anything. */
  message({ text, id, payload, read }: SeenMessage, arrivals: readonly Arrival[], isAwaited: boolean): void {
    const isOld = arrivals.every((arrival) => isHistory(arrival, this.#evidence));
    const kind =
      read.passedOver ?? (read.confirms === undefined && (!isAwaited || isOld) ? 'earlier event' : undefined);
    const alike = kind === undefined ? 0 : (this.#alike.get(`${isAwaited} ${kind}`) ?? 0) + 1;
    this.#alike.set(`${isAwaited} ${kind}`, alike);
    if (alike === MAX_ALIKE + 1) this.step('message', `(more like those are not shown: ${kind})`);
    if (alike > MAX_ALIKE) return;

    const notes = arrivals.slice(0, MAX_EVENTS_OF_BATCH).map((arrival) => this.#reading(arrival));
    if (arrivals.length > notes.length) notes.push(`and ${counted(arrivals.length - notes.length, 'more event')}`);
    if (read.passedOver !== undefined) notes.push(`passed over: ${read.passedOver}`);
    const { fields, subscribed } = this.#plan.target;
    if (payload !== undefined && read.confirms === undefined) {
      notes.push(...fieldHints(fields, payload, Date.now(), id));
      if (subscribed !== undefined && read.passedOver !== undefined && !isAwaited)
        notes.push(...mismatchHints(subscribed.where, payload).map((hint) => `no confirmation: ${hint}`));
    }
    this.step('message', id === undefined ? text : `[id ${id}] ${text}`, notes);
  }

  exchange({ route, body = '', reply }: Exchange): void {
    this.step('request', `${route} ${body}`, reply.status === 0 ? [] : [`HTTP ${reply.status} ${reply.body}`]);
  }

  snapshot(seen: SeenSnapshot): void {
    const { sequence: path, cacheHeader } = this.#plan.target.snapshot!;
    const notes =
      'cause' in seen
        ? [`failed: ${seen.cause}`, ...sequenceHints('snapshot.sequence', path, parseJson(seen.text ?? ''), Date.now())]
        : [`sequence ${seen.sequence} from "${path}"`, `the header ${cacheHeader} ${CACHE_READINGS[seen.counter]}`];
    this.step('snapshot', seen.text ?? '', notes);
  }

  #reading(arrival: Arrival): string {
    const { sequence, sentAt, stampErrorMs, atMs } = arrival;
    const { fields } = this.#plan.target;
    const from = (path: string | undefined): string => `from ${path === undefined ? 'the decoder' : `"${path}"`}`;
    const parts = [Number.isNaN(sequence) ? 'no sequence' : `sequence ${sequence} ${from(fields.sequence)}`];
    if (Number.isNaN(sentAt)) parts.push('no timestamp');
    else parts.push(`sent ${new Date(sentAt).toJSON()} ${from(fields.sentAt)}`, `age ${formatMs(atMs - sentAt)}`);
    if (stampErrorMs > 0) parts.push(`whole seconds add up to ${formatMs(stampErrorMs)} to it`);
    if (isHistory(arrival, this.#evidence)) parts.push('from before the join');
    return `event: ${parts.join(', ')}`;
  }
}
