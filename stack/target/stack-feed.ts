import type { BodyShape } from '../../loadgen/ledger/body-shape.ts';
import { describeBody } from '../../loadgen/ledger/written-body.ts';
import { httpPublisher } from '../../loadgen/publishers/http.ts';
import type { Feed } from '../../loadgen/publishing/feed.ts';
import { padder } from '../../loadgen/publishing/padding.ts';
import { parseJson, pathReader, readSequence } from '../../loadgen/reading/fields.ts';
import { ENGINE_PATHS, type Submission, type WireEvent } from '../../stack-api/wire.ts';
import type { StackScenario } from '../scenario/stack-scenario.ts';
import type { Traffic } from './stack-traffic.ts';

/** This is longer than the engine waits for its log, so that only a frozen engine times out. */
const PUBLISH_TIMEOUT_MS = 3000;

/** Viewers get all of a submission but its id. They fold whole messages, so no list of keys is needed to read them. */
export const SUBMISSION_SHAPE: BodyShape = { anchor: 'sentAt', holder: [], ignored: ['id', 'sentAt'], keys: [] };

/** Posts the workload's traffic to the engine, and posts each event again until it has a receipt. */
export async function openStackFeed(scenario: StackScenario, traffic: Traffic, engineUrl: string): Promise<Feed> {
  const pad = padder(scenario.seed);
  const receiptSequence = pathReader('sequence');
  const topicName = (topic: number): string => traffic.topics[topic] ?? '';
  return {
    publisher: await httpPublisher.open({
      url: (topic) => engineUrl + ENGINE_PATHS.events(topic),
      subject: (topic) => topic,
      headers: () => ({}),
      method: 'POST',
      auth: {},
      tls: undefined,
      timeoutMs: PUBLISH_TIMEOUT_MS,
      wantsReply: true,
    }),
    schedule: traffic.schedule,
    authors: [1],
    topicName,
    base: () => 0,
    item: (topic, item) => traffic.items[topic]?.[item],
    body({ topic, item, sentAtEpochMs: sentAt }) {
      const data = traffic.items[topic]?.[item]?.data;
      const bare: WireEvent = { type: 'event', topic: topicName(topic), sequence: item + 1, sentAt, data, padding: '' };
      const padding = pad((scenario.publish.size ?? 0) - Buffer.byteLength(JSON.stringify(bare)));
      return JSON.stringify({ id: String(item), sentAt, data, ...(padding && { padding }) } satisfies Submission);
    },
    describe: (body) => describeBody(body, [SUBMISSION_SHAPE], 0),
    sequenceIn: (reply) => readSequence(receiptSequence(parseJson(reply))),
    retries: (outcome) => outcome.fate !== 'accepted' && !outcome.cause.startsWith('HTTP 4'),
  };
}
