import {
  type CountedDoubtKind,
  type Doubt,
  isShortage,
  OTHER_CAUSES,
  type Shortage,
  TOO_LATE,
} from '../contract/doubt.ts';
import { formatBytes, formatCount, formatMs } from '../contract/format.ts';
import type { StatedDoubt } from '../contract/result.ts';
import { counted } from './headline.ts';

const NO_PORTS =
  'the machine ran out of source ports: list more generator.sourceAddresses, or widen the local port range';
const SHORTAGES: Readonly<Record<Shortage, string>> = {
  EMFILE: 'a worker ran out of file descriptors: raise the open-file limit or generator.workers',
  ENFILE: 'the machine ran out of file descriptors: raise its limit or use fewer viewers',
  EADDRNOTAVAIL: NO_PORTS,
  EADDRINUSE: NO_PORTS,
  ENOBUFS: 'the machine ran out of socket memory: use fewer viewers',
  ENOMEM: 'the machine ran out of memory: use fewer viewers',
};

/** A code may have been scrubbed, if it looked like a secret. */
const shortage = (code: string): string => (isShortage(code) ? SHORTAGES[code] : `of ${code}`);

function whyUnsentRequests(detail: string): string {
  const [code = '', ...name] = detail.split(' ');
  const busy = 'every connection was busy until they timed out: raise its connections, or lower its rate';
  return `Requests of "${name.join(' ')}" were not sent, because ${code === TOO_LATE ? busy : shortage(code)}`;
}

const repeated =
  (sentence: (detail: string) => string) =>
  ({ detail, count }: Doubt & { kind: CountedDoubtKind }): string =>
    `${detail === OTHER_CAUSES ? 'There were other causes' : sentence(detail)} (${formatCount(count)} times).`;

const gaveOut = ({ limit, gateways }: { limit: string; gateways: number }): string =>
  `the target gave out at ${limit} on ${counted(gateways, 'gateway')}`;

type Wording = { readonly [Kind in Doubt['kind']]: (doubt: Doubt & { kind: Kind }) => string };

const WORDING: Wording = {
  interrupted: () => 'The run was interrupted, so this is a partial result.',
  memoryLow: ({ leftBytes }) =>
    `The run was stopped with ${formatBytes(leftBytes)} of memory left. Use fewer viewers, or more machines.`,
  workerLost: ({ worker, how }) =>
    `Worker ${worker + 1} was lost (${how}), so its viewers are not accounted for. See its log beside the result.`,
  proxyFailed: ({ proxy, why }) => `The proxy "${proxy}" dropped connections by itself, because ${why}.`,
  generatorSaturated: ({ lagMs }) =>
    `The generator fell ${formatMs(lagMs)} behind, so it did not offer the planned load. Give it more cores, or use fewer viewers or a gentler ramp.`,
  agentClocksUnread: ({ error }) => `The agents' clocks could not be read again: ${error}.`,

  viewersLeftOut: ({ detail, count }) =>
    `${formatCount(count)} viewers were left out (${detail}) because ${shortage(detail)}.`,
  viewerSetupFailed: repeated((error) => `A viewer was left out: ${error}`),
  eventsUnsent: repeated((code) =>
    code === TOO_LATE
      ? 'Events were never sent, because earlier publishes were not accepted in time'
      : `Events were never sent, because the publisher ran out of files, ports or memory (${code})`,
  ),
  publisherQueued: ({ waitedMs, mostConnections }) =>
    `Events waited up to ${formatMs(waitedMs)} in the publisher's own queue, so the planned rate was not offered. Each author waits for one answer before its next event, on at most ${formatCount(mostConnections)} connections in all. Raise publish.authors, or lower publish.rate.`,
  publishesUnknown: ({ count, causes }) =>
    `The fate of ${formatCount(count)} publishes is unknown (${causes.join(', ')}), so they could not be followed to viewers.`,
  requestsUnsent: repeated(whyUnsentRequests),
  driverThrew: repeated((error) => `The driver threw: ${error}`),
  loadShort: ({ load, taken, planned }) =>
    taken === 0
      ? `The load "${load}" was never offered. Check its times, and that its viewers had joined by then.`
      : `Only ${formatCount(taken)} of the ${formatCount(planned)} turns of "${load}" were offered.`,
  httpLoadShort: ({ made, planned }) =>
    `httpLoad made ${formatCount(made)} of its ${formatCount(planned)} requests, since each connection waits for its reply. Raise httpLoad.connections or lower httpLoad.rate.`,
  httpLoadHeldBack: ({ code }) => `httpLoad was held back (${code}) because ${shortage(code)}.`,
  httpLoadLost: ({ how }) => `autocannon was lost (${how}), so httpLoad was not offered in full.`,

  nothingOwed: () => 'No event was owed to any viewer, so there is nothing to judge.',
  livenessUnknown: () =>
    'Nothing shows that the target was alive at the end. Make the run longer than target.maxSilence.',
  topicUnwatched: ({ topic }) =>
    `Nothing new came on "${topic}" for longer than target.maxSilence, but no viewer was listening all that time. Add viewers that stay, on a good link.`,
  viewersStarved: () =>
    "Some viewers got none of the events that they were owed. Loss cannot be counted, since the run's timestamps did not come back. Set target.fields.sequence, or target.fields.where if other messages have a timestamp.",
  sequenceRestarted: () =>
    "The target's sequences went back while its timestamps went on, so its events cannot be told apart.",
  topicsUnknown: () =>
    'Viewers hold several topics, and events came that do not say which they are for. Set target.fields.topic, or name the topic in the body.',
  numbersUnseen: () =>
    'The topics seem to share one counter, and some of its numbers reached no viewer. They were lost for everyone, or went to other topics. If they went to others, set topics.sharedSequence.',
  snapshotAhead: () =>
    'A snapshot claimed to cover events that had not been published yet. A viewer throws those away when they come, so they count as lost.',

  checksUncounted: repeated((error) => `A service's checks were not counted, because ${error}`),
  subscriptionsDowngraded: repeated(
    (what) => `The server granted ${what}, so the run did not test what the scenario asks for`,
  ),
  loadAuditFailed: ({ error }) => `The audit could not be made: ${error}.`,
  stateCheckThrew: ({ error }) => `The scenario's ${error}. The viewers that it failed for have no picture to check.`,
  stateAuditFailed: ({ error }) => `The right final state could not be had, so no viewer's was checked: ${error}`,
  logAuditFailed: ({ error }) => `The target's log could not be read to audit it: ${error}.`,
  amplificationFailed: ({ error }) => `The inputs could not be counted: ${error}.`,
  amplificationUnread: ({ key, error }) =>
    `At the end ${key} could not be read (${error}), so its counts may be short.`,
  amplificationCounterMissing: ({ stage, counter }) =>
    `amplification.${stage}: no endpoint had the counter ${counter}.`,
  targetNotClosed: ({ error }) => `The target could not be closed: ${error}.`,

  faultFailed: ({ fault, error }) => `The fault "${fault}" ${error}`,
  faultUnrecovered: ({ fault }) => `Some viewers had not recovered from "${fault}" when the run ended.`,
  budgetUnsure: ({ reason }) => reason,

  modelAtHighCosts: ({ reason }) => `The model's range does not support a pass. ${reason}`,
  modelAtLowCosts: ({ reason }) => `The model's range does not support a failure. ${reason}`,
  modelMisfit: ({ modelledMs, measured }) =>
    `For the calibration's own largest trial the model gives a p99 age of ${formatMs(modelledMs)}, and the trials gave ${measured}. Calibrate again on a machine with nothing else to do.`,
  modelBeyondViewers: (doubt) => `A gateway has more viewers than a real one held: ${gaveOut(doubt)}.`,
  modelBeyondJoinRate: (doubt) => `Each gateway gets joins faster than a real one took them: ${gaveOut(doubt)}.`,
};

/** Puts a doubt into words, with what to do about it. */
export function stateDoubt<Kind extends Doubt['kind']>(doubt: Doubt & { kind: Kind }): StatedDoubt {
  return { kind: doubt.kind, text: WORDING[doubt.kind as Kind](doubt) };
}
