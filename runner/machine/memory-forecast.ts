import { eventWritesOf } from '../../contract/loads.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { hasSteps } from '../../faults/table.ts';
import { PACKING } from '../../loadgen/ledger/packer.ts';
import { Schedule } from '../../loadgen/plan/schedule.ts';
import { placesFor } from '../../loadgen/plan/viewer-plan.ts';
import { usesTls } from '../../loadgen/protocols/catalog.ts';
import type { TargetOutline } from '../targets/target-outline.ts';
import { audienceOf } from './sizing.ts';

/** The memory that each process has to itself. With `SOCKET_BYTES`, it forecasts a tenth more than `million` uses. */
export const PROCESS_BYTES = 30e6;
/** The memory for one end of a connection, in the process and in the kernel. */
const SOCKET_BYTES = 5000;
/** What TLS adds to each connection. */
const TLS_BYTES = 45_000;
/** Node's own code, which processes share, and the controller's libraries. */
const BASE_BYTES = 90e6;
/** The memory for a viewer that has no connection, because it is leaving or has left. */
const PLACE_BYTES = 250;
const SUBSCRIPTION_BYTES = 90;
/** In each worker, a subscription has a cursor in each stream of its topic. The first is in `SUBSCRIPTION_BYTES`. */
const CURSOR_BYTES = 10;
const STREAM_BYTES = 500;
/** An event takes this much until a worker packs it. A target that the run starts keeps it as it is. */
const EVENT_BYTES = 400;
const PACKED_EVENT_BYTES = 12;
/** For each event a second: the decoded messages that a worker remembers, and the deliveries that wait for its news. */
const RATE_BYTES = { each: 4000, most: 64e6 };
/** A controller that publishes a lot lets its heap grow, by so much for each event and up to a limit. */
const BUSY_BYTES = { each: 3000, most: 30e6 };

/** The processes and the share of the crowd that fall to one machine. */
export interface MachineShare {
  readonly workers: number;
  /** The fraction of the scenario's viewers that are on this machine. */
  readonly share: number;
  readonly gateways: number;
  readonly isAgent: boolean;
}

/** The events that the scenario itself writes. Those of a target that publishes by itself cannot be foreseen. */
function eventsOf({ publish, topics, viewers, duration }: Scenario): number {
  const written = viewers.flatMap((group) =>
    eventWritesOf([group]).map(({ at, until = duration, every }) => (group.count * (until - at)) / every),
  );
  return written.reduce((sum, count) => sum + count, publish ? new Schedule(publish, topics.count, duration).count : 0);
}

/** How many places the workers' tables need for viewers and for their subscriptions. */
function placesOf(
  scenario: Scenario,
  { keepsPlaces, maxSilenceMs }: TargetOutline,
): { places: number; subscriptions: number } {
  const { duration, joinTimeout, drain, viewers } = scenario;
  const total = { places: 0, subscriptions: 0 };
  for (const group of viewers) {
    const stays = group.count * (1 + (duration - group.at) / (group.churn ?? Infinity));
    const atOnce = placesFor(group, group.count, { joinTimeoutMs: joinTimeout, drainMs: drain, maxSilenceMs });
    const places = keepsPlaces ? stays : Math.min(stays, atOnce);
    total.places += places;
    total.subscriptions += places * (group.topics ?? 1);
  }
  return total;
}

/** The memory that a run takes on one machine at its peak, the kernel's share of its sockets included. */
export function forecastMemory(
  scenario: Scenario,
  outline: TargetOutline,
  { workers, share, gateways, isAgent }: MachineShare,
): number {
  const { topics, viewers, publish } = scenario;
  const launch = isAgent ? undefined : outline.launch;
  const isSecure = outline.urls.some(usesTls);
  const hasFaultExecutor = hasSteps(scenario.faults) && !isAgent;
  const processes = 1 + workers + (launch ? gateways + launch.processesBesideGateways : 0) + (hasFaultExecutor ? 1 : 0);
  const audience = audienceOf(scenario);
  const proxies = isAgent ? undefined : outline.proxies;
  // A proxy holds two ends for each viewer, those of the agents included.
  const proxyBytes = (proxies?.count ?? 0) * PROCESS_BYTES + (proxies?.carryViewers ? 2 * audience * SOCKET_BYTES : 0);
  const { places, subscriptions } = placesOf(scenario, outline);
  const writerStreams = viewers.reduce(
    (sum, group) => sum + (eventWritesOf([group]).length > 0 ? group.count * (group.topics ?? 1) : 0),
    0,
  );
  const streams = writerStreams + topics.count * (publish ? outline.authors : 1);
  const events = eventsOf(scenario);
  const crowdBytes =
    audience * (SOCKET_BYTES * (launch ? 2 : 1) + (isSecure ? TLS_BYTES : 0)) +
    (places - audience) * PLACE_BYTES +
    (subscriptions - audience) * SUBSCRIPTION_BYTES +
    subscriptions * (streams / topics.count - 1) * CURSOR_BYTES;
  const eventsPerMs = events / scenario.duration;
  const unpacked = Math.min(events, 2 * PACKING.afterMs * eventsPerMs + PACKING.fewest * streams);
  const workerEventBytes =
    unpacked * EVENT_BYTES +
    events * PACKED_EVENT_BYTES +
    Math.min(RATE_BYTES.most, 1000 * eventsPerMs * RATE_BYTES.each);
  const eventBytes =
    workers * workerEventBytes +
    events * EVENT_BYTES * (launch?.eventCopies ?? 0) +
    Math.min(BUSY_BYTES.most, events * BUSY_BYTES.each);
  return (
    BASE_BYTES +
    processes * PROCESS_BYTES +
    share * crowdBytes +
    streams * STREAM_BYTES * (workers + 1) +
    eventBytes +
    proxyBytes
  );
}
