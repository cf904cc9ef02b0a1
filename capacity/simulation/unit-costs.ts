import { UsageError } from '../../contract/errors.ts';
import { formatBytes } from '../../contract/format.ts';
import type { Calibration, Costs, Estimate } from '../capacity-schema.ts';

/** The CPU that one side spends on one viewer. */
export interface SideCosts {
  /** What a viewer adds to a fan-out. */
  readonly deliveryMs: number;
  /** The rest of a delivery's cost, which is reading the pongs. It delays only the work that follows the fan-out. */
  readonly followUpMs: number;
  /** The cost of a join without its snapshot. */
  readonly connectMs: number;
  readonly snapshotMs: number;
  /** The cost of a snapshot that is fetched with no join. */
  readonly refetchMs: number;
}

export interface UnitCosts {
  readonly gateway: SideCosts;
  readonly generator: SideCosts;
  readonly eventBytes: number;
  readonly snapshotBytes: number;
  readonly deliveryDelayMs: number;
  readonly joinDelayMs: number;
  /** The extra time for a connection's first event. It is charged to the gateway, whichever side really spent it. */
  readonly firstEventMs: number;
  /** Multiplies a delivery's costs while busy processes outnumber the cores. */
  readonly crowding: number;
  readonly unevenness: Calibration['unevenness'];
  /** The memory of one gateway. */
  readonly memory: { readonly idleBytes: number; readonly perViewerBytes: number };
}

/** Which end of each cost's spread to take. */
export type CostLevel = keyof Omit<Estimate, 'trials'>;

export const FREE: SideCosts = { deliveryMs: 0, followUpMs: 0, connectMs: 0, snapshotMs: 0, refetchMs: 0 };

/** Adds the headers of TCP with timestamps over IPv4, at Ethernet's usual packet size. */
export const withPacketHeaders = (bytes: number): number => bytes + 52 * Math.ceil(bytes / 1448);

type DeliverySplit = Readonly<Record<'sending' | 'followUp', number>>;

const UNSPLIT: DeliverySplit = { sending: 1, followUp: 0 };

/** A change of size this small costs too little to need a cost for each byte. */
const SAME_SIZE_BYTES = 200;

export interface CostNeeds {
  /** The size of each event in bytes, if the scenario sets one. */
  readonly size: number | undefined;
  readonly eventsPerSecond: number;
  readonly generator: boolean;
  /** As in `GatewayRules`, and so known only for the bundled gateway. */
  readonly pingWithinMs: number | undefined;
}

/**
 * How a gateway's CPU per delivery splits, in shares of it. Any other server may have sent on several threads, so that
 * its fan-out says nothing of one core, and all of its CPU is taken to be in the fan-out.
 */
function splitOf(calibration: Calibration, level: CostLevel, needs: CostNeeds): DeliverySplit {
  const { target, fanOutUs, eventsPerSecond } = calibration;
  const { pingWithinMs } = needs;
  if (pingWithinMs === undefined || !fanOutUs || !target.deliveryUs || !eventsPerSecond) return UNSPLIT;
  const sending = Math.min(1, fanOutUs[level] / target.deliveryUs[level]);
  // Pings are sent on a timer, so more of a slower feed's events carry one. A faster feed gets no discount.
  const pingedShare = (rate: number): number => Math.min(1, 1000 / rate / pingWithinMs);
  const morePings = Math.max(1, pingedShare(needs.eventsPerSecond) / pingedShare(eventsPerSecond.value));
  return { sending, followUp: (1 - sending) * morePings };
}

/** Throws a `UsageError` if the calibration lacks a cost that the model needs. */
export function unitCostsOf(calibration: Calibration, level: CostLevel, needs: CostNeeds): UnitCosts {
  const { target, bytesPerDelivery } = calibration;
  function known(estimate: Estimate | null, what: string): Estimate {
    if (estimate !== null) return estimate;
    throw new UsageError(
      `The calibration has no ${what}. Run "grandstand capacity" to its end, with enough viewers to keep the target busy, and for your own server with components, --pid or --prometheus.`,
    );
  }
  const deliveryUs = (costs: Costs, side: string): number =>
    known(costs.deliveryUs, `CPU per delivery for the ${side}`)[level];
  deliveryUs(target, 'target');
  const calibratedBytes = known(bytesPerDelivery, 'message size').value;
  const eventBytes = needs.size ?? calibratedBytes;
  const extraBytes = eventBytes - calibratedBytes;
  const joinUs = known(target.joinUs, 'CPU per join for the target');
  // The generator's own split was not measured, and is taken to be the target's.
  const snapshotShare = target.snapshotUs && Math.min(1, target.snapshotUs.value / joinUs.value);

  function sideCosts(costs: Costs, side: string, { sending, followUp }: DeliverySplit): SideCosts {
    const perKilobyte = `cost per byte for the ${side}, which events of ${formatBytes(eventBytes)} need since it was made at ${formatBytes(calibratedBytes)}`;
    // Smaller messages get no discount that was not measured.
    const kilobyteUs =
      extraBytes > SAME_SIZE_BYTES ? known(costs.kilobyteUs, perKilobyte)[level] : (costs.kilobyteUs?.low ?? 0);
    const baseUs = deliveryUs(costs, side);
    const joinMs = known(costs.joinUs, `CPU per join for the ${side}`)[level] / 1000;
    return {
      deliveryMs: Math.max(baseUs / 4, sending * baseUs + (kilobyteUs * extraBytes) / 1000) / 1000,
      followUpMs: (followUp * baseUs) / 1000,
      connectMs: joinMs * (1 - (snapshotShare ?? 0)),
      snapshotMs: joinMs * (snapshotShare ?? 0),
      // Unless it was measured, all that is known is that a snapshot costs no more than a join with one.
      refetchMs: joinMs * (snapshotShare ?? 1),
    };
  }

  return {
    gateway: sideCosts(target, 'target', splitOf(calibration, level, needs)),
    generator: needs.generator ? sideCosts(calibration.generator, 'generator', UNSPLIT) : FREE,
    eventBytes,
    snapshotBytes: calibration.bytesPerSnapshot?.[level] ?? 0,
    deliveryDelayMs: known(calibration.deliveryDelayMs, 'idle delivery age')[level],
    joinDelayMs: known(calibration.joinDelayMs, 'idle join time')[level],
    firstEventMs: (calibration.firstEventUs?.[level] ?? 0) / 1000,
    crowding: calibration.crowding?.[level] ?? 1,
    unevenness: calibration.unevenness,
    memory: {
      idleBytes: target.idleMemoryBytes?.[level] ?? 0,
      perViewerBytes: target.memoryPerViewerBytes?.[level] ?? 0,
    },
  };
}
