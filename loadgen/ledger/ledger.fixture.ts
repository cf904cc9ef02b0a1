import { AuthoredSource } from './authored-source.ts';
import { UNNAMED } from './event-source.ts';
import { Ledger } from './ledger.ts';
import { PACKING } from './packer.ts';
import { WatchedSource } from './watched-source.ts';

const PUBLISHER = 'publisher 1';
/** Packs events as soon as it can, so that a short history opens and packs blocks many times. */
export const EAGER_PACKING = { afterMs: 0, fewest: 3, most: 4, mostOpen: 1 };

/** A ledger whose viewers each have `topics` subscriptions, with every count and credit kept. */
export function openLedger({
  viewers = 1,
  topics = 1,
  switches = false,
  watched = false,
  sequenced = true,
  latestOnly = false,
  echo = true,
  hasSeveralAuthors = false,
  packing = PACKING,
  bodies = [],
} = {}) {
  const counts: Record<string, number> = {};
  const ages: [string, number, number][] = [];
  const add = (name: string, weight: number) => {
    counts[name] = (counts[name] ?? 0) + weight;
  };
  const recorder = {
    count: (_viewer, name, _at, weight) => name.startsWith('cause:') || add(name, weight),
    sample() {},
    delivery(_viewer, outcome, _tag, _dueAtMs, ageMs, lagMs, weight) {
      add(outcome, weight);
      ages.push([outcome, ageMs, ageMs - lagMs]);
    },
  };
  const layout = {
    number: Array.from({ length: viewers }, (_, viewer) => viewer),
    viewerOf: Array.from({ length: viewers * topics }, (_, subscription) => Math.floor(subscription / topics)),
    firstSubscription: Uint32Array.from({ length: viewers + 1 }, (_, viewer) => viewer * topics),
    latestOnly,
    echo,
    durationMs: Infinity,
    drainMs: 10_000,
    maxSilenceMs: undefined,
    hasPoorLink: () => false,
    keepsOneTopic: () => topics === 1 && !switches,
  };
  let source!: AuthoredSource | WatchedSource;
  const ledger = new Ledger(
    layout,
    (host) =>
      (source = watched
        ? new WatchedSource({ sequenced, durationMs: Infinity, maxSilenceMs: 1000, sharedSequence: false }, host)
        : new AuthoredSource({ bodies, sequenced, hasSeveralAuthors }, host)),
    recorder,
  );
  source.logs.packer.settings = packing;
  const learn = (records, throughMs: number, cuts = []) =>
    ledger.learn({
      records,
      cuts,
      publishedThroughMs: throughMs,
      dueThroughMs: throughMs,
      activeThroughMs: throughMs,
      isSilent: false,
    });

  return {
    ledger,
    logs: source.logs,
    counts,
    ages,
    learn,
    subscribe(atMs: number, { subscription = 0, topic = 0, untilMs = Infinity, isConfirmed = true } = {}) {
      ledger.hold(subscription, topic, untilMs);
      ledger.subscribed(subscription, atMs, isConfirmed);
    },
    tell: (sequence: number, atMs: number, more = {}) => learn([recordOf(sequence, atMs, more)], atMs),
    arrive(sequence: number, sentAt: number, atMs: number, { viewer = 0, ...more } = {}) {
      const received = receivedEventOf(sequence, sentAt, more);
      ledger.event(viewer, received, received.topic, false, atMs, 0);
    },
    settle(atMs: number, subscription = 0) {
      ledger.seal();
      return ledger.settle(subscription, atMs);
    },
  };
}

export const recordOf = (sequence: number, atMs: number, more = {}) => ({
  topic: 0,
  author: PUBLISHER,
  sequence,
  dueAtMs: atMs,
  publishedAtMs: atMs,
  acceptedAtMs: atMs,
  lagMs: 0,
  certain: true,
  ...more,
});

export const receivedEventOf = (sequence: number, sentAt: number, more = {}) => ({
  sequence,
  sentAt,
  stampErrorMs: 0,
  topic: UNNAMED,
  bodyTopic: UNNAMED,
  author: undefined,
  readsAsError: false,
  holderOf: () => undefined,
  match: undefined,
  waitedAt: undefined,
  ...more,
});
