import { formatCount, formatMs } from '../../contract/format.ts';
import type { Plan } from '../../loadgen/plan/plan.ts';

/** An event that the viewer read. Times are epoch ms, and what the message does not give is NaN. */
export interface Arrival {
  readonly sequence: number;
  readonly sentAt: number;
  readonly stampErrorMs: number;
  readonly atMs: number;
}

/** An event that the probe published and the target accepted. */
export interface Sent {
  readonly sequence: number;
  readonly sentAt: number;
}

export interface Evidence {
  readonly startedAtMs: number;
  readonly arrivals: Arrival[];
  readonly sent: Sent[];
  passedOver: number;
}

export interface Conclusion {
  readonly outcome: 'read' | 'misread' | 'unreachable';
  readonly text: string;
}

type Reading = Pick<Plan, 'publisher' | 'sequenced' | 'topics' | 'target'>;

const CLOCK_SLACK_MS = 1000;

export const misread = (text: string): Conclusion => ({ outcome: 'misread', text });
export const counted = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

/** A server may replay an earlier run's events, which have the same sequences but came before these were sent. */
export function echoOf(sent: Sent, { arrivals }: Evidence, plan: Reading): Arrival | undefined {
  return arrivals.find(({ sequence, sentAt, atMs }) =>
    plan.sequenced
      ? sequence === sent.sequence && atMs >= sent.sentAt
      : atMs >= sent.sentAt && Math.abs(sentAt - sent.sentAt) < 1,
  );
}

/** The published events that are still owed to the viewer. */
export function missing(evidence: Evidence, plan: Reading): Sent[] {
  const owed = plan.topics.latestOnly ? evidence.sent.slice(-1) : evidence.sent;
  return owed.filter((sent) => echoOf(sent, evidence, plan) === undefined);
}

export function isHistory({ sentAt, stampErrorMs }: Arrival, { startedAtMs }: Evidence): boolean {
  return sentAt + stampErrorMs < startedAtMs;
}

/** The arrivals that a run would account for. */
export function liveArrivals(evidence: Evidence, plan: Reading): Arrival[] {
  const { arrivals, sent } = evidence;
  if (!plan.publisher) return arrivals.filter((arrival) => !isHistory(arrival, evidence));
  const isOurs = ({ sequence, atMs }: Arrival): boolean =>
    sent.some((event) => atMs >= event.sentAt && (!plan.sequenced || sequence === event.sequence));
  return arrivals.filter(isOurs);
}

function disorder(live: readonly Arrival[], plan: Reading): string | undefined {
  for (let at = 1; at < live.length; at++) {
    const [before, after] = [live[at - 1]!.sequence, live[at]!.sequence];
    const step = `Sequence ${before} was followed by ${after}, which a run counts as`;
    if (after === before) return `${step} a duplicate. Check fields.sequence.`;
    if (after < before) return `${step} out of order. Check fields.sequence.`;
    if (after > before + 1 && !plan.publisher && !plan.topics.latestOnly)
      return `${step} loss. Check fields.sequence, or set topics.latestOnly if the server skips by design.`;
  }
  return undefined;
}

function whyNothing({ arrivals, passedOver, sent }: Evidence, plan: Reading): string {
  if (arrivals.length === 0 && passedOver > 0)
    return `${counted(passedOver, 'message')} came and none was read as an event. The lines above say why.`;
  if (plan.publisher)
    return `None of the ${counted(sent.length, 'published event')} came back. Check that the viewer subscribes to what is published, and that the server keeps its ${plan.sequenced ? 'number (or set publish.ack)' : 'timestamp'}.`;
  return arrivals.length > 0
    ? "Every event was stamped before the viewer connected. Check fields.sentAt and the server's clock, or wait longer with --timeout."
    : 'No message came. Check target.subscribe, or wait longer with --timeout.';
}

/** Whether a run could account for this stream, given a viewer that joined and stayed connected. */
export function conclude(evidence: Evidence, plan: Reading): Conclusion {
  const live = liveArrivals(evidence, plan);
  const lost = missing(evidence, plan).length;
  if (live.length === 0 || (!plan.topics.latestOnly && lost > 0 && lost === evidence.sent.length))
    return misread(whyNothing(evidence, plan));
  if (lost > 0) return misread(`${lost} of the ${counted(evidence.sent.length, 'published event')} did not come back.`);
  const { sentAt: path } = plan.target.fields;
  if (path !== undefined && live.some(({ sentAt }) => Number.isNaN(sentAt)))
    return misread(`Events came back with no readable timestamp at "${path}". Correct fields.sentAt, or remove it.`);
  const aheadMs = plan.publisher ? 0 : Math.max(...live.map(({ sentAt, atMs }) => sentAt - atMs));
  if (aheadMs > CLOCK_SLACK_MS)
    return misread(`An event was stamped ${formatMs(aheadMs)} in the future. Check fields.sentAt and both clocks.`);
  const fault = disorder(live, plan);
  if (fault !== undefined) return misread(fault);
  const limit =
    plan.sequenced || plan.publisher ? '' : ' With no fields.sequence, a run measures age and does not check for loss.';
  return {
    outcome: 'read',
    text: `Read ${counted(live.length, 'event')} properly: the scenario is ready to run.${limit}`,
  };
}
