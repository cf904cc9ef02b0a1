import { StartError } from '../../contract/errors.ts';
import { formatMs } from '../../contract/format.ts';
import type { Result } from '../../contract/result.ts';
import { withTlsAdvice } from '../../contract/tls-advice.ts';
import type { PublishOutcome } from '../../loadgen/publishers/publisher.ts';
import type { Feed, FeedEvent } from '../../loadgen/publishing/feed.ts';
import type { RunClock } from '../../loadgen/run-clock.ts';
import type { FromWorker, LoadSpan } from '../../loadgen/worker/messages.ts';
import type { TraceStep } from '../../loadgen/worker/trace.ts';
import type { RunPart } from '../controller/part.ts';
import type { LiveRun, RunnableScenario } from '../live-run.ts';
import { runScenario } from '../run-scenario.ts';
import { secretsOf } from '../scenario-file/accounts-file.ts';
import type { OwnPublish } from '../targets/own-scenario.ts';
import { type Conclusion, conclusionOf, failedStep, misread, withAddresses } from './conclusion.ts';
import { type TriedAddress, tryEachAddress } from './each-address.ts';
import { type ProbeLimits, PUBLISH_EVERY_MS } from './one-viewer.ts';
import { Transcript } from './transcript.ts';

export interface ProbeOptions extends ProbeLimits {
  /** For the logs of the worker and of the target's processes. */
  readonly outDir: string;
  /** Set if the scenario says how to publish, which may be wrong. */
  readonly publish: OwnPublish | undefined;
  print(line: string): void;
  /** Comes once the target is up. `obstacle` says why nothing can be published. */
  introduce(live: LiveRun, obstacle: string | undefined, tried: readonly TriedAddress[]): void;
}

/** A viewer is owed nothing for this long if nothing confirms its subscription. Replays come in this time too. */
const SETTLE_MS = 500;
const ASK_AGAIN_MS = 20;

/** Runs a scenario that `forOneViewer` has made, shows each step, and says whether the run passed. */
export async function runProbe(
  loaded: RunnableScenario,
  options: ProbeOptions,
  obstacle?: string,
): Promise<Conclusion> {
  const { outDir } = options;
  let probe: Probe | undefined;
  let tried: TriedAddress[] = [];
  async function start(live: LiveRun): Promise<RunPart> {
    tried = await tryEachAddress(live, options.timeoutMs);
    options.introduce(live, obstacle, tried);
    probe = new Probe(live, options, obstacle);
    return probe;
  }
  try {
    const tracer = { wrapFeed: (feed: Feed): Feed => pacedFeed(feed, options.events, () => probe!) };
    const result = await runScenario(loaded, { outDir, tracer, watchers: [start] });
    return withAddresses(probe!.conclude(result), tried);
  } catch (error) {
    if (!(error instanceof StartError) || probe !== undefined || options.publish === undefined) throw error;
    // If publishing cannot start, what the viewer sees is still worth showing, and may say why.
    const scenario = { ...loaded.scenario, publish: undefined };
    return runProbe({ ...loaded, scenario }, { ...options, publish: undefined }, error.message);
  }
}

/** The same events by the same publisher, but only `events` of them for each topic, and only once the viewers are in. */
function pacedFeed(feed: Feed, events: number, probe: () => Probe): Feed {
  const { publisher } = feed;
  const { topics } = feed.schedule;
  let newest: FeedEvent;
  return {
    ...feed,
    schedule: { topics, count: events * topics, dueAtMs: (slot) => probe().dueAtMs(slot / topics) },
    body(event) {
      newest = event;
      return feed.body(event);
    },
    publisher: {
      serial: publisher.serial,
      roundTripMs: () => publisher.roundTripMs(),
      close: () => publisher.close(),
      send: (topic, body, event) => probe().publish(newest, body, () => publisher.send(topic, body, event)),
    },
  };
}

/** The part of a traced run that shows it, starts its load when the viewers have joined, and ends it early. */
class Probe implements RunPart {
  readonly #live: LiveRun;
  readonly #options: ProbeOptions;
  readonly #obstacle: string | undefined;
  readonly #transcript: Transcript;
  /** How often each step has been taken. */
  readonly #steps = new Map<TraceStep['type'], number>();
  #loadFromMs = Infinity;
  /** Set at the first step that fails, after which the rest of the run would say nothing new. */
  #failure: Conclusion | undefined;

  constructor(live: LiveRun, options: ProbeOptions, obstacle: string | undefined) {
    this.#live = live;
    this.#options = options;
    this.#obstacle = obstacle;
    this.#transcript = new Transcript(live, options.print);
    // A probe shows what it sends, so it hides even a PIN, which a run would take for an ordinary number.
    const { accounts } = live.plan.target;
    for (const secret of accounts ? secretsOf(accounts) : []) live.loaded.secrets.addCredential(secret);
  }

  async lead(clock: RunClock, limitLoad: (span: LoadSpan) => void): Promise<void> {
    const { plan, run } = this.#live;
    const { events, timeoutMs } = this.#options;
    const viewers = plan.groups[0]!.count;
    const writeEveryMs = plan.groups[0]!.writes?.[0]?.every ?? 0;
    const until = async (holds: () => boolean): Promise<boolean> => {
      const deadlineMs = clock.now() + timeoutMs;
      while (!holds() && !clock.isStopped && clock.now() < deadlineMs) await clock.until(clock.now() + ASK_AGAIN_MS);
      return holds();
    };

    const cause = `no answer in ${formatMs(timeoutMs)}`;
    if (!(await until(() => this.#count('subscribed') >= viewers * (plan.groups[0]!.topics ?? 1))))
      return this.#fail(failedStep(plan, 'connectFailures', cause, this.#count('opened') >= viewers));
    if (!(await until(() => this.#count('joined') >= viewers)))
      return this.#fail(
        plan.target.snapshot
          ? failedStep(plan, 'snapshotFailures', cause)
          : misread(`The join did not end (${cause}).`),
      );
    if (this.#obstacle !== undefined)
      return this.#fail({
        outcome: 'unreachable',
        text: `The viewer joined, but nothing can be published. ${this.#obstacle}`,
      });
    if (plan.origin === 'log' && plan.load?.requests.length === 0 && writeEveryMs === 0)
      return this.#fail(
        misread('The scenario makes no request, so nothing is published. Check its requests and writes.'),
      );

    const fromMs = Math.ceil(clock.now()) + SETTLE_MS;
    this.#loadFromMs = fromMs;
    let untilMs = fromMs + events * Math.max(PUBLISH_EVERY_MS, writeEveryMs);
    if (plan.origin !== 'authors') {
      limitLoad({ fromMs, untilMs: Infinity });
      await until(() => run.measure().arrivedAge.count >= events);
      untilMs = clock.now();
    }
    limitLoad({ fromMs, untilMs });
    await clock.until(untilMs);
  }

  hear(_worker: number, message: FromWorker): void {
    if (message.type !== 'trace' || this.#failure !== undefined) return;
    const { plan } = this.#live;
    const { step, atMs } = message;
    this.#steps.set(step.type, this.#count(step.type) + 1);
    const isAwaited = plan.origin === 'authors' ? atMs >= this.#loadFromMs : this.#count('subscribed') > 0;
    this.#transcript.show(step, atMs, isAwaited);
    const headPath = plan.target.subscribed?.sequence;
    if (step.type === 'failed')
      this.#fail(failedStep(plan, step.kind, step.cause, this.#count('opened') >= plan.groups[0]!.count));
    else if (step.type === 'request' && !step.ok)
      this.#fail(misread(withTlsAdvice(`A request failed: ${step.route} got ${step.reply}`)));
    else if (step.type === 'subscribed' && headPath !== undefined && Number.isNaN(step.head))
      this.#fail(misread(`The confirmation has no readable sequence at "${headPath}". Check subscribed.sequence.`));
  }

  /** When the publisher's event of this number is due. Until the viewers are in, that is always a moment from now. */
  dueAtMs(item: number): number {
    if (this.#loadFromMs === Infinity) return this.#live.run.nowMs + ASK_AGAIN_MS;
    return Math.round(this.#loadFromMs + item * PUBLISH_EVERY_MS);
  }

  async publish(event: FeedEvent, body: string, send: () => Promise<PublishOutcome>): Promise<PublishOutcome> {
    this.#transcript.publishing(event, body);
    const outcome = await send();
    const sequence = this.#transcript.published(event, outcome, this.#options.publish?.ack?.sequence);
    if (outcome.fate !== 'accepted')
      this.#fail(
        misread(
          withTlsAdvice(
            `A publish was not accepted (${outcome.cause}). Check the publish section.`,
            this.#options.publish?.tls ? 'publish' : 'target',
          ),
        ),
      );
    else if (Number.isNaN(sequence))
      this.#fail(misread('The reply to a publish has no new sequence at publish.ack.sequence.'));
    return outcome;
  }

  conclude(result: Result): Conclusion {
    const { outcome, text } = this.#judge(result);
    const isNew = (advice: string): boolean => outcome !== 'read' && !text.includes(advice.split(': ').at(-1)!);
    return { outcome, text: [text, ...[...this.#transcript.advice].filter(isNew)].join(' ') };
  }

  #judge(result: Result): Conclusion {
    if (this.#failure !== undefined) return this.#failure;
    if (result.deliveries.lost !== null) this.#transcript.fates();
    return conclusionOf(result, this.#live.plan, this.#transcript.reading());
  }

  #count(type: TraceStep['type']): number {
    return this.#steps.get(type) ?? 0;
  }

  /** A run that has been cut short for another reason keeps that reason. */
  #fail(failure: Conclusion): void {
    const { run } = this.#live;
    if (run.isStopped) return;
    this.#failure = failure;
    run.stop({ kind: 'interrupted' });
  }
}
