import { formatCount, formatMs } from '../../contract/format.ts';
import type { Result } from '../../contract/result.ts';
import { withTlsAdvice } from '../../contract/tls-advice.ts';
import type { Plan } from '../../loadgen/plan/plan.ts';
import type { CauseKind } from '../../loadgen/tally/tally.ts';
import type { TracedEvent } from '../../loadgen/worker/trace.ts';
import type { TriedAddress } from './each-address.ts';

export interface Conclusion {
  readonly outcome: 'read' | 'misread' | 'unreachable';
  readonly text: string;
}

/** What the viewers read, whether or not it was owed to them. */
export interface Reading {
  /** The events that came once any could be owed. */
  readonly awaited: readonly TracedEvent[];
  readonly events: number;
  /** How many messages were read as no event. */
  readonly passedOver: number;
}

const CLOCK_SLACK_MS = 1000;

export const misread = (text: string): Conclusion => ({ outcome: 'misread', text });
export const counted = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

/** What to say of a failure that a run counts. `wasOpen` is whether the protocol's handshake was done. */
export function failedStep({ target }: Plan, kind: CauseKind, cause: string, wasOpen: boolean = true): Conclusion {
  if (kind === 'snapshotFailures') return misread(withTlsAdvice(`The snapshot could not be read: ${cause}.`));
  if (kind === 'disconnects') return misread(`The connection ended (${cause}), which a run counts as a disconnect.`);
  if (!wasOpen) return { outcome: 'unreachable', text: withTlsAdvice(`Could not connect: ${cause}.`) };
  const asked = target.subscribe.length > 0 ? 'target.subscribe' : 'target.url';
  const keys = target.subscribed ? `${asked} and target.subscribed` : asked;
  return misread(`The subscription was not confirmed (${cause}). Check ${keys}.`);
}

/** The viewer uses one address, so a dead one among the others must be held against the probe here. */
export function withAddresses(conclusion: Conclusion, tried: readonly TriedAddress[]): Conclusion {
  const dead = tried.flatMap(({ name, failure }) => (failure === undefined ? [] : `${name}: ${failure}`));
  if (dead.length === 0) return conclusion;
  return { outcome: 'unreachable', text: withTlsAdvice(`Could not connect to ${dead.join(', or to ')}.`) };
}

/** What most often explains a run that did not pass. */
function adviceFor(
  { deliveries, arrivedAge }: Result,
  plan: Plan,
  { events, passedOver }: Reading,
): string | undefined {
  const isWatched = plan.origin !== 'authors';
  if (deliveries.duplicated || deliveries.reordered) return 'Check fields.sequence.';
  if (arrivedAge.count > 0)
    return isWatched && deliveries.lost
      ? 'Check fields.sequence, or set topics.latestOnly if the server skips by design.'
      : undefined;
  if (events === 0 && passedOver > 0)
    return `${counted(passedOver, 'message')} came and none was read as an event. The lines above say why.`;
  if (!isWatched)
    return `None of the events came back. Check that the viewer subscribes to what is published, and that the server keeps its ${plan.sequenced ? 'number (or set publish.ack)' : 'timestamp'}.`;
  return events > 0
    ? "Every event was stamped before the viewer connected. Check fields.sentAt and the server's clock, or wait longer with --timeout."
    : 'No message came. Check target.subscribe, or wait longer with --timeout.';
}

/**
 * Only a run that passed is `read`. A timestamp that is unreadable or in the future is refused even then, since it is
 * a mistake that a run would only work around.
 */
export function conclusionOf(result: Result, plan: Plan, reading: Reading): Conclusion {
  if (result.verdict !== 'pass') {
    // A run's last reason may send the reader to the probe.
    const reasons = result.reasons.filter((reason) => !reason.includes('grandstand probe'));
    return misread([...reasons, adviceFor(result, plan, reading) ?? []].flat().join(' '));
  }
  const { awaited } = reading;
  const path = plan.target.fields.sentAt;
  if (path !== undefined && awaited.length > 0 && awaited.every(({ sentAt }) => Number.isNaN(sentAt)))
    return misread(`Events came back with no readable timestamp at "${path}". Correct fields.sentAt, or remove it.`);
  const clockError = result.generator.clockError ?? 0;
  if (clockError > CLOCK_SLACK_MS)
    return misread(`An event was stamped ${formatMs(clockError)} in the future. Check fields.sentAt and both clocks.`);
  const limit =
    result.deliveries.lost === null ? ' With no fields.sequence, a run measures age and does not check for loss.' : '';
  const events = counted(result.arrivedAge.count, 'event');
  return { outcome: 'read', text: `Read ${events} properly: the scenario is ready to run.${limit}` };
}
