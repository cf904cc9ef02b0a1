// Watches the bundled system from k6, with the checks of a Grandstand viewer. See docs/guides/k6-and-autocannon.md.
//   k6 run -e GATEWAYS=http://127.0.0.1:<port> scenarios/k6/viewers.js

import http from 'k6/http';
import { Counter, Rate, Trend } from 'k6/metrics';

/** k6 1.6 renamed this module, and warns of the old name. Earlier versions know no other. */
function loadWebSockets() {
  // k6 1.4 and 1.5 do not throw for a module that they lack, so they must be told.
  if (__ENV.OLD_WEBSOCKETS) return require('k6/experimental/websockets');
  try {
    return require('k6/websockets');
  } catch {
    return require('k6/experimental/websockets');
  }
}

const { WebSocket } = loadWebSockets();

if (!__ENV.GATEWAYS) throw new Error('Set GATEWAYS to the URLs that "grandstand stack" prints, with commas between.');

const GATEWAYS = __ENV.GATEWAYS.split(',').map((url) => /^(?:ws|http)(s?:\/\/[^/]+)/.exec(url.trim())[1]);
const TOPIC = __ENV.TOPIC || 'topic-1';
const VIEWERS = Number(__ENV.VIEWERS || 1000);
const VUS = Math.ceil(VIEWERS / Number(__ENV.SOCKETS_PER_VU || 100));
const RAMP_MS = Number(__ENV.RAMP_SECONDS || 5) * 1000;
const DURATION_MS = Number(__ENV.DURATION_SECONDS || 30) * 1000;
const DRAIN_MS = 10_000;
const JOIN_TIMEOUT_MS = 10_000;
const RETRY_MS = 500;

const FAULTS = ['gaps', 'duplicates', 'disconnects', 'snapshot_failures', 'viewers_behind'];
const counters = Object.fromEntries(
  [...FAULTS, 'joins', 'deliveries', 'corrections', 'snapshot_requests'].map((name) => [name, new Counter(name)]),
);
const deliveryAge = new Trend('delivery_age', true);
const joinTime = new Trend('join_time', true);
const snapshotHits = new Rate('snapshot_hits');

export const options = {
  scenarios: {
    viewers: {
      executor: 'per-vu-iterations',
      vus: VUS,
      iterations: 1,
      maxDuration: `${DURATION_MS + JOIN_TIMEOUT_MS + 2 * DRAIN_MS}ms`,
      gracefulStop: '0s',
    },
  },
  summaryTrendStats: ['count', 'med', 'p(90)', 'p(99)', 'max'],
  // A threshold passes when it has no samples, so each is paired with one on a count.
  thresholds: {
    delivery_age: ['p(99)<1000'],
    deliveries: ['count>=100'],
    join_time: ['p(99)<2000'],
    joins: [`count==${VIEWERS}`],
    // Each gateway asks the engine about twice a second whatever the crowd, so only a large one reaches 99%.
    snapshot_hits: [`rate>=${VIEWERS >= 10_000 ? 0.99 : VIEWERS >= 200 ? 0.75 : 0}`],
    snapshot_requests: [`count>=${VIEWERS}`],
    ...Object.fromEntries(FAULTS.map((name) => [name, ['count==0']])),
    // Counts the VUs that made their final check.
    iterations: [`count==${VUS}`],
  },
};

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, Math.max(0, ms)));

function subscribe(gateway, onMessage, onClose) {
  const socket = new WebSocket(`ws${gateway}/live`);
  socket.onopen = () => socket.send(JSON.stringify({ type: 'subscribe', topic: TOPIC, viewer: 'k6' }));
  socket.onmessage = ({ data }) => onMessage(JSON.parse(data));
  socket.onerror = onClose;
  socket.onclose = onClose;
  return socket;
}

/** Subscribes, fetches a snapshot at least as new as the subscription, and fetches again on a gap or a correction. */
class Viewer {
  constructor(gateway, dueAt) {
    this.gateway = gateway;
    this.dueAt = dueAt;
    /** The newest sequence on the stream, and the oldest that a snapshot must cover. */
    this.newest = -1;
    this.needed = -1;
    this.isFetching = false;
    this.hasJoined = false;
    this.isGone = false;
    this.socket = subscribe(
      gateway,
      (message) => this.read(message),
      () => this.lose(),
    );
  }

  read({ type, head, sequence, sentAt, data }) {
    if (type === 'subscribed') {
      this.newest = head;
      this.fetchSnapshot(head);
      return;
    }
    if (sequence <= this.newest) {
      counters.duplicates.add(1);
      return;
    }
    counters.deliveries.add(1);
    deliveryAge.add(Date.now() - sentAt);
    const isGap = sequence > this.newest + 1;
    const isCorrection = data.type === 'correction';
    this.newest = sequence;
    if (isGap) counters.gaps.add(1);
    if (isCorrection) counters.corrections.add(1);
    if (isGap || isCorrection) this.fetchSnapshot(sequence);
  }

  async fetchSnapshot(atLeast) {
    this.needed = atLeast;
    if (this.isFetching) return;
    this.isFetching = true;
    for (let through = -1; through < this.needed && !this.isGone; ) through = await this.requestSnapshot(this.needed);
    this.isFetching = false;
    if (this.hasJoined || this.isGone) return;
    this.hasJoined = true;
    const tookMs = Date.now() - this.dueAt;
    joinTime.add(tookMs);
    if (tookMs <= JOIN_TIMEOUT_MS) counters.joins.add(1);
  }

  async requestSnapshot(atLeast) {
    const reply = await http.asyncRequest('GET', `http${this.gateway}/snapshot`, null, {
      headers: { 'x-topic': TOPIC, 'x-at-least': String(atLeast) },
      timeout: JOIN_TIMEOUT_MS,
    });
    const through = reply.status === 200 ? reply.json('throughSequence') : -1;
    if (reply.status === 200) {
      counters.snapshot_requests.add(1);
      snapshotHits.add(reply.headers['X-Cache'] === 'HIT');
    }
    if (through >= atLeast) return through;
    counters.snapshot_failures.add(1);
    await sleep(RETRY_MS);
    return -1;
  }

  has(head) {
    return this.hasJoined && !this.isFetching && this.newest >= head;
  }

  lose() {
    if (!this.isGone) counters.disconnects.add(1);
    this.isGone = true;
  }

  leave() {
    this.isGone = true;
    this.socket.close();
  }
}

/** A viewer that went quiet shows no gap, so each is checked against the head that a new subscriber is told of. */
function fetchHead(gateway) {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(Infinity), DRAIN_MS);
    const onMessage = ({ type, head }) => {
      if (type !== 'subscribed') return;
      clearTimeout(timer);
      resolve(head);
      socket.close();
    };
    const socket = subscribe(gateway, onMessage, () => resolve(Infinity));
  });
}

export default async function watch() {
  for (const counter of Object.values(counters)) counter.add(0);
  const startedAt = Date.now();
  const viewers = [];
  for (let seat = __VU - 1; seat < VIEWERS; seat += VUS) {
    const dueAt = startedAt + (seat / VIEWERS) * RAMP_MS;
    await sleep(dueAt - Date.now());
    viewers.push(new Viewer(GATEWAYS[seat % GATEWAYS.length], dueAt));
  }
  await sleep(startedAt + DURATION_MS - Date.now());

  const heads = await Promise.all(GATEWAYS.map(fetchHead));
  const newest = Math.max(...heads.filter(Number.isFinite));
  const isCurrent = (viewer) => viewer.has(Math.max(newest, heads[GATEWAYS.indexOf(viewer.gateway)]));
  const drainEndsAt = Date.now() + DRAIN_MS;
  while (viewers.some((viewer) => !viewer.isGone && !isCurrent(viewer)) && Date.now() < drainEndsAt) await sleep(50);
  const behind = viewers.filter((viewer) => !isCurrent(viewer)).length;
  counters.viewers_behind.add(behind);
  // k6 prints no summary while a frozen gateway leaves a close unanswered, so this is said now.
  if (behind > 0) console.error(`${behind} of this VU's viewers did not get the newest event.`);
  for (const viewer of viewers) viewer.leave();
}
