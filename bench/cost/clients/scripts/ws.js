import WebSocket from 'ws';
import { job, nextUrl, tlsOptions, watch, watchStreams } from './watcher.cjs';

const options = {
  perMessageDeflate: false,
  // Grandstand does not check it either.
  skipUTF8Validation: true,
  ...tlsOptions,
};

const beganMs = performance.now();
let opens = 0;

function follow(socket) {
  const first = opens++;
  const topics = Array.from({ length: job.topicsEach }, (_, index) => `topic-${((first + index) % job.topics) + 1}`);
  for (const join of topics) socket.send(JSON.stringify({ join }));
  watchStreams(socket, topics);
}

const talkersByRoom = new Map();

/** The first viewers in each room are its talkers, whose turns are spread over the time between two. */
function chat(socket) {
  const { text, everyMs, spells, talkers } = job.talk;
  const topic = socket.url.split('/').at(-1);
  watchStreams(socket, [topic]);
  const place = talkersByRoom.get(topic) ?? 0;
  if (place === talkers / job.topics) return;
  talkersByRoom.set(topic, place + 1);
  const viewer = opens++;
  const own = text.replace('{{topic}}', topic).replace('{{viewer}}', viewer);
  let sequence = 0;
  const write = () => socket.send(own.replace('{{sequence}}', ++sequence).replace('{{sentAt}}', Date.now()));
  for (const { atMs, untilMs } of spells) {
    for (let dueMs = atMs + (everyMs * viewer) / talkers; dueMs < untilMs; dueMs += everyMs)
      setTimeout(write, beganMs + dueMs - performance.now());
  }
}

function opened() {
  if (job.talk) chat(this);
  else if (job.topicsEach) follow(this);
  else watch(this);
  if (job.churnMs) setTimeout(() => this.close(), -Math.log(1 - Math.random()) * job.churnMs);
}

function closed() {
  if (job.churnMs) connect(this.url);
  else setTimeout(connect, Math.random() * job.reconnectWithinMs, this.url);
}

/** A close follows every error. */
function ignore() {}

function connect(url) {
  new WebSocket(url, options).on('open', opened).on('close', closed).on('error', ignore);
}

const startMs = beganMs + job.leadMs;
let started = 0;

function joinThoseDue() {
  const due = Math.min(job.viewers, (job.viewers * (performance.now() - startMs)) / job.joinOverMs);
  // In steps, so that a script that is behind still gets to finish the handshakes that it has begun.
  for (let step = 0; started < due && step < 200; step++, started++) connect(nextUrl());
  if (started < job.viewers) setTimeout(joinThoseDue, 5);
}

setTimeout(joinThoseDue, job.leadMs);
setTimeout(() => process.exit(), job.stayMs);
