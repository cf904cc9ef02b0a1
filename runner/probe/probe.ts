import { EventEmitter, once } from 'node:events';
import { formatMs } from '../../contract/format.ts';
import type { Plan } from '../../loadgen/plan/plan.ts';
import type { Feed } from '../../loadgen/publishing/feed.ts';
import { parseJson } from '../../loadgen/reading/fields.ts';
import type { ViewerCode } from '../../loadgen/worker/viewer-code.ts';
import { type Conclusion, conclude, type Evidence, echoOf, liveArrivals, misread, missing } from './findings.ts';
import { sequenceHints } from './hints.ts';
import { failureOf, type Prompter } from './prompter.ts';
import { type Terminal, Transcript } from './transcript.ts';
import { type LoneViewer, loneViewer, type SeenMessage, type SeenSnapshot, type ViewerListener } from './viewer.ts';

export interface ProbeSetup {
  readonly plan: Plan;
  readonly code: ViewerCode;
  readonly feed: Feed | undefined;
  /** With no feed: what makes the target publish. */
  readonly prompt?: Prompter | undefined;
  /** Why there is no feed, where the scenario has one. */
  readonly obstacle: string | undefined;
  /** `publish.ack.sequence`, if the scenario has it. */
  readonly ackPath: string | undefined;
  /** How many events to publish, or with no publisher to wait for. */
  readonly events: number;
  /** The longest wait for each thing: the subscription, the snapshot, and the events. */
  readonly timeoutMs: number;
  readonly terminal: Terminal;
}

/** A run owes nothing to a viewer for this long if nothing confirms its subscription. Replays come in it too. */
const SETTLE_MS = 500;
const PUBLISH_EVERY_MS = 200;
const TOPIC = 0;

/** Takes one viewer through a join and a few events, and says whether a run could account for them. */
export async function runProbe(setup: ProbeSetup): Promise<Conclusion> {
  return new Probe(setup).run();
}

class Probe implements ViewerListener {
  readonly #setup: ProbeSetup;
  readonly #evidence: Evidence = { startedAtMs: Date.now(), arrivals: [], sent: [], passedOver: 0 };
  readonly #transcript: Transcript;
  readonly #news = new EventEmitter();
  #stage: 'connecting' | 'open' | 'subscribed' | 'publishing' = 'connecting';
  #head = NaN;
  #endCause: string | undefined;

  constructor(setup: ProbeSetup) {
    this.#setup = setup;
    this.#transcript = new Transcript(setup.plan, this.#evidence, setup.terminal);
  }

  async run(): Promise<Conclusion> {
    const viewer = await loneViewer(this.#setup.plan, this.#setup.code, this);
    try {
      viewer.connect();
      return (await this.#subscribe()) ?? (await this.#fetchSnapshot(viewer)) ?? (await this.#watch());
    } finally {
      viewer.leave();
    }
  }

  connected(): void {
    this.#transcript.step('connected', '');
  }

  opened(): void {
    this.#stage = 'open';
    this.#transcript.step('open', 'the handshake is done');
  }

  subscribed(isConfirmed: boolean, head: number): void {
    if (this.#stage !== 'open') return;
    this.#stage = 'subscribed';
    this.#head = head;
    const how = isConfirmed ? 'confirmed' : 'nothing confirms it, so events are owed from half a second after this';
    this.#transcript.step('subscribed', Number.isNaN(head) ? how : `${how}, at sequence ${head}`);
    this.#news.emit('news');
  }

  message(message: SeenMessage): void {
    const { events, passedOver } = message.read;
    const atMs = Date.now();
    const arrivals = events.map(({ sequence, sentAt, stampErrorMs }) => ({ sequence, sentAt, stampErrorMs, atMs }));
    for (const arrival of arrivals) this.#evidence.arrivals.push(arrival);
    if (passedOver !== undefined) this.#evidence.passedOver++;
    this.#transcript.message(message, arrivals, this.#stage === (this.#setup.feed ? 'publishing' : 'subscribed'));
    this.#news.emit('news');
  }

  ended(cause: string): void {
    this.#endCause = cause;
    this.#transcript.step('ended', cause);
    this.#news.emit('news');
  }

  /** Waits until the condition holds, the connection ends or the time is up. */
  async #until(holds: () => boolean, withinMs: number = this.#setup.timeoutMs): Promise<void> {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), withinMs);
    const { signal } = deadline;
    while (!holds() && this.#endCause === undefined && !signal.aborted) {
      await once(this.#news, 'news', { signal }).catch(() => undefined);
    }
    clearTimeout(timer);
  }

  async #subscribe(): Promise<Conclusion | undefined> {
    const { plan, timeoutMs } = this.#setup;
    await this.#until(() => this.#stage === 'subscribed');
    const cause = this.#endCause ?? `no answer in ${formatMs(timeoutMs)}`;
    if (this.#stage === 'connecting') return { outcome: 'unreachable', text: `Could not connect: ${cause}.` };
    if (this.#stage === 'open') {
      const keys = plan.target.subscribed ? 'target.subscribe and target.subscribed' : 'target.subscribe';
      return misread(`The subscription was not confirmed (${cause}). Check ${keys}.`);
    }
    const headPath = plan.target.subscribed?.sequence;
    return headPath !== undefined && Number.isNaN(this.#head)
      ? misread(`The confirmation has no readable sequence at "${headPath}". Check subscribed.sequence.`)
      : undefined;
  }

  async #fetchSnapshot(viewer: LoneViewer): Promise<Conclusion | undefined> {
    if (this.#setup.plan.target.snapshot === undefined) return undefined;
    const answers: SeenSnapshot[] = [];
    void viewer.fetchSnapshot(this.#head || 0).then((answer) => {
      answers.push(answer);
      this.#news.emit('news');
    });
    await this.#until(() => answers.length > 0);
    if (this.#endCause !== undefined) return undefined;
    const [seen = { cause: 'timed out' }] = answers;
    this.#transcript.snapshot(seen);
    return 'cause' in seen ? misread(`The snapshot could not be read: ${seen.cause}.`) : undefined;
  }

  async #watch(): Promise<Conclusion> {
    const { plan, feed, prompt, obstacle, events } = this.#setup;
    if (obstacle !== undefined)
      return { outcome: 'unreachable', text: `The viewer joined, but nothing can be published. ${obstacle}` };
    const evidence = this.#evidence;
    const hasEnough = (): boolean => liveArrivals(evidence, plan).length >= events;
    if (prompt !== undefined) {
      const refusal = await this.#prompt(prompt, hasEnough);
      if (refusal !== undefined) return refusal;
    } else if (feed === undefined) await this.#until(hasEnough);
    else {
      const refusal = await this.#publish(feed);
      if (refusal !== undefined) return refusal;
      await this.#until(() => missing(evidence, plan).length === 0);
      for (const [index, sent] of evidence.sent.entries()) {
        const echo = echoOf(sent, evidence, plan);
        const fate = echo ? `came back after ${formatMs(echo.atMs - sent.sentAt)}` : 'did not come back';
        this.#transcript.step(`event ${index + 1}`, fate);
      }
    }
    if (this.#endCause === undefined) return conclude(evidence, plan);
    return misread(`The connection ended (${this.#endCause}), which a run counts as a disconnect.`);
  }

  /** Only the first round is shown, since the others are like it, and any request that fails. */
  async #prompt(prompt: Prompter, hasEnough: () => boolean): Promise<Conclusion | undefined> {
    const deadlineMs = performance.now() + this.#setup.timeoutMs;
    for (let round = 0; !hasEnough() && this.#endCause === undefined && performance.now() < deadlineMs; round++) {
      const exchanges = await prompt();
      if (round === 0 && exchanges.length === 0)
        return misread('The scenario makes no request, so nothing is published. Check its requests and writes.');
      for (const exchange of exchanges) {
        const failure = failureOf(exchange);
        if (round === 0 || failure !== undefined) this.#transcript.exchange(exchange);
        if (failure !== undefined) return misread(`A request failed: ${failure}.`);
      }
      await this.#until(hasEnough, PUBLISH_EVERY_MS);
    }
    return undefined;
  }

  /** Numbers its events as a run does, so that to a later run it is just an earlier one. */
  async #publish(feed: Feed): Promise<Conclusion | undefined> {
    const { events, ackPath } = this.#setup;
    for (let item = 0; item < events && feed.item(TOPIC, item) !== undefined; item++) {
      await this.#until(() => false, item === 0 ? SETTLE_MS : PUBLISH_EVERY_MS);
      if (this.#endCause !== undefined) break;
      this.#stage = 'publishing';
      const sentAt = Date.now();
      const offered = feed.sequenceIn ? NaN : feed.base(TOPIC) + item + 1;
      const body = feed.body({
        topic: TOPIC,
        item,
        author: feed.authors[0]!,
        sequence: offered,
        sentAtEpochMs: sentAt,
      });
      this.#transcript.step(`publish ${item + 1}`, body);
      const outcome = await feed.publisher.send(feed.topicName(TOPIC), body);
      if (outcome.fate !== 'accepted') {
        this.#transcript.step(outcome.fate, outcome.cause);
        return misread(`A publish was not accepted (${outcome.cause}). Check the publish section.`);
      }
      const { reply = '' } = outcome;
      const sequence = feed.sequenceIn?.(reply) ?? offered;
      const hints =
        ackPath === undefined ? [] : sequenceHints('publish.ack.sequence', ackPath, parseJson(reply), sentAt);
      this.#transcript.step('accepted', feed.sequenceIn ? reply : '', hints);
      if (!(sequence > (this.#evidence.sent.at(-1)?.sequence ?? -1)))
        return misread('The reply to a publish has no new sequence at publish.ack.sequence.');
      this.#evidence.sent.push({ sequence, sentAt });
    }
    return undefined;
  }
}
