import { UsageError } from '../../contract/errors.ts';
import { formatCount, formatMs } from '../../contract/format.ts';
import { eventWritesOf } from '../../contract/loads.ts';
import type { BodyShape } from '../../loadgen/ledger/body-shape.ts';
import { describeBody } from '../../loadgen/ledger/written-body.ts';
import { publisherInCode } from '../../loadgen/publishers/in-code.ts';
import type { Publisher } from '../../loadgen/publishers/publisher.ts';
import { acceptingOnly, type Quote, quoter } from '../../loadgen/publishers/replies.ts';
import { PUBLISHERS } from '../../loadgen/publishers/table.ts';
import type { Feed } from '../../loadgen/publishing/feed.ts';
import { padder } from '../../loadgen/publishing/padding.ts';
import { parseExactJson, pathReader, readSequence } from '../../loadgen/reading/fields.ts';
import { compileHeaders, compileTemplate } from '../../loadgen/template.ts';
import { publisherProtocol } from '../validation/protocols.ts';
import { readTls } from './own-plan.ts';
import { DEFAULT_BODY, type OwnPublish, type OwnScenario } from './own-scenario.ts';
import { ownTraffic } from './own-traffic.ts';
import type { TargetContext } from './target.ts';

interface Filling {
  readonly topic: string;
  readonly author: number;
  readonly sequence: number;
  readonly sentAt: number;
  readonly tag: string;
  readonly padding: string;
}

/** A body with no `{{padding}}` of its own gets a field for it, or trailing text if it is not a JSON object. */
function withPadding(body: string): string {
  if (/\{\{\s*padding\s*\}\}/.test(body)) return body;
  const text = body.trim();
  return /^\{\s*".*\}$/s.test(text) ? `${text.slice(0, -1)},"padding":"{{padding}}"}` : `${text} {{padding}}`;
}

function bodyTemplateOf({ body: given, size, ack }: OwnPublish): string {
  // Beside `ack`, only the default body can have a sequence, and there is then none to put in it.
  const body = ack !== undefined && given.includes('{{sequence}}') ? '{"ts":{{sentAt}}}' : given;
  return size === undefined ? body : withPadding(body);
}

/** What viewers should get back. A `send` function with no `body` makes its own, of which the run knows nothing. */
export const comparedBodyOf = (publish: OwnPublish): string | undefined =>
  publish.send && publish.body === DEFAULT_BODY ? undefined : bodyTemplateOf(publish);

/** A round trip that seems shorter than this is partly the cost of timing it, and may be this many times too long. */
const LEAST_EXACT_MS = 1;
const MOST_OVERSTATED = 10;

/** An author sends an event only once its previous one is answered, so the round trip caps the rate. */
async function refuseUncarriableRate(publisher: Publisher, { rate: whole, authors = 1 }: OwnPublish): Promise<void> {
  if (!publisher.serial) return;
  const stepMs = (1000 * authors) / whole;
  const allowedMs = Math.max(stepMs, Math.min(LEAST_EXACT_MS, stepMs * MOST_OVERSTATED));
  let roundTripMs = Infinity;
  for (let attempt = 0; attempt < 5 && roundTripMs > allowedMs; attempt++) {
    roundTripMs = Math.min(roundTripMs, await publisher.roundTripMs());
  }
  if (roundTripMs <= allowedMs) return;
  await publisher.close();
  throw new UsageError(
    `publish.rate is ${formatCount(whole)}/s, but each author sends its events one after another and a round trip to the target takes ${formatMs(roundTripMs)}, which allows ${formatCount(Math.floor((authors * 1000) / roundTripMs))}/s at most. Raise publish.authors, lower the rate, or publish by WebSocket, NATS or MQTT with no ack.`,
  );
}

interface FeedRun extends Pick<TargetContext, 'runId' | 'redact' | 'isTraced'> {
  readonly topics: readonly string[];
  /** The topics' newest sequences before the run. */
  readonly bases: readonly number[];
  readonly bodies: readonly BodyShape[];
}

async function openPublisher(
  scenario: OwnScenario,
  publish: OwnPublish,
  run: FeedRun,
  quote: Quote,
): Promise<Publisher> {
  const waiting = { timeoutMs: publish.timeout, wantsReply: (publish.ack ?? publish.accepted) !== undefined };
  if (publish.send) return publisherInCode(publish.send, waiting, quote);
  const ofTopic = { topic: (topic: string) => topic, runId: () => run.runId };
  return PUBLISHERS[publisherProtocol(publish) ?? 'http'].open({
    // A publisher's own options, and the keys that need no filling in, pass as they are.
    ...publish,
    url: compileTemplate(publish.url ?? '', 'url', ofTopic),
    subject: compileTemplate(publish.subject, 'none', ofTopic),
    headers: compileHeaders(publish.headers, ofTopic),
    tls: await readTls(publish.tls ?? scenario.target.tls),
    ...waiting,
    showsReplies: run.isTraced,
    topics: run.topics,
  });
}

export async function openOwnFeed(scenario: OwnScenario, publish: OwnPublish, run: FeedRun): Promise<Feed> {
  const quote = quoter(run.redact);
  const opened = await openPublisher(scenario, publish, run, quote);
  const publisher = publish.accepted ? acceptingOnly(opened, publish.accepted.where, quote) : opened;
  await refuseUncarriableRate(publisher, publish);

  const { size, ack } = publish;
  const pad = padder(scenario.seed);
  const fill = compileTemplate<Filling>(bodyTemplateOf(publish), 'json', {
    author: ({ author }) => author,
    topic: ({ topic }) => topic,
    sequence: ({ sequence }) => sequence,
    sentAt: ({ sentAt }) => sentAt,
    tag: ({ tag }) => tag,
    padding: ({ padding }) => padding,
    runId: () => run.runId,
  });
  // Viewers that write are authors by their own numbers, which the publisher's must not be taken for.
  const sign = eventWritesOf(scenario.viewers).length > 0 ? -1 : 1;
  const ackSequence = ack && pathReader(ack.sequence);
  const topicName = (topic: number): string => run.topics[topic] ?? '';
  const { schedule, tags } = ownTraffic(scenario, publish);
  return {
    publisher,
    schedule,
    authors: Array.from({ length: publish.authors ?? 1 }, (_, index) => sign * (index + 1)),
    subject: publish.subject,
    topicName,
    base: (topic) => run.bases[topic] ?? (ack ? -1 : 0),
    item: (_topic, item) => ({ tag: tags.get(item) }),
    body({ topic, item, author, sequence, sentAtEpochMs: sentAt }) {
      const filling = { topic: topicName(topic), author, sequence, sentAt, tag: tags.get(item) ?? '', padding: '' };
      const bare = fill(filling);
      return size === undefined ? bare : fill({ ...filling, padding: pad(size - Buffer.byteLength(bare)) });
    },
    describe: (body) => describeBody(body, run.bodies, 0),
    sequenceIn: ackSequence && ((reply) => readSequence(ackSequence(parseExactJson(reply)))),
  };
}
