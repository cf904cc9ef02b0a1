// What a careful engineer would do with each message. The ws script and Artillery share it.
const { readFileSync } = require('node:fs');
const { Agent, get } = require('node:http');
const { createServer } = require('node:net');
const { createSecureContext } = require('node:tls');
const { build } = require('hdr-histogram-js');

const job = JSON.parse(process.env.BENCH_JOB);
const agesMs = build({ highestTrackableValue: job.stayMs, numberOfSignificantValueDigits: 3 });
// As many connections as a Grandstand worker may use.
const agent = new Agent({ keepAlive: true, maxSockets: 512, maxFreeSockets: 512 });
// Without a shared context, each connection would build its own. No session is kept, so each handshake is a full one.
const tlsOptions = job.caFile ? { secureContext: createSecureContext({ ca: readFileSync(job.caFile) }) } : {};
let faults = 0;
let viewers = 0;

function nextUrl() {
  const viewer = viewers++;
  // Artillery loads this file in more than one thread, and only the one with the viewers has a count to give.
  if (viewer === 0) {
    createServer((asker) => asker.end(JSON.stringify({ received: agesMs.totalCount, faults }))).listen(job.countSocket);
  }
  return job.urls[viewer % job.urls.length].replace('{{topic}}', `topic-${(viewer % job.topics) + 1}`);
}

/** Call it when the socket is open. */
function watch(socket) {
  let last;
  socket.on('message', (data) => {
    const { seq, ts } = JSON.parse(data);
    agesMs.recordValue(Math.max(0, Date.now() - ts));
    if (last !== undefined && seq !== last + 1) faults++;
    last = seq;
  });
  if (!job.snapshotUrl) return;
  get(job.snapshotUrl, { agent }, (response) => {
    let body = '';
    response.on('data', (chunk) => {
      body += chunk;
    });
    response.on('end', () => {
      const { through } = JSON.parse(body);
      last ??= through;
    });
  }).on('error', () => faults++);
}

/** As `watch`, for a viewer with several topics or authors. Each author on each topic has an order of its own. */
function watchStreams(socket, topics) {
  const lastByTopic = new Map(topics.map((topic) => [topic, new Map()]));
  socket.on('message', (data) => {
    const { topic, from, seq, ts } = JSON.parse(data);
    agesMs.recordValue(Math.max(0, Date.now() - ts));
    const last = lastByTopic.get(topic);
    if (seq !== (last?.get(from) ?? 0) + 1 || last === undefined) faults++;
    last?.set(from, seq);
  });
}

module.exports = { job, nextUrl, tlsOptions, watch, watchStreams };
