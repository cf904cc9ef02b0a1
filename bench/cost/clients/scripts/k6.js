import http from 'k6/http';
import { Counter, Trend } from 'k6/metrics';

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

// A VU is a whole JavaScript runtime, so each holds many sockets.
const SOCKETS_PER_VU = 1000;

const job = JSON.parse(__ENV.BENCH_JOB);
const vus = Math.ceil(job.viewers / SOCKETS_PER_VU);
const age = new Trend('age', true);
const faults = new Counter('faults');

export const options = {
  systemTags: [],
  scenarios: {
    crowd: { executor: 'per-vu-iterations', vus, startTime: `${job.leadMs}ms`, maxDuration: `${job.stayMs}ms` },
  },
};

function connect(url) {
  const socket = new WebSocket(url);
  let last;
  socket.onopen = async () => {
    if (!job.snapshotUrl) return;
    const through = (await http.asyncRequest('GET', job.snapshotUrl)).json('through');
    last ??= through;
  };
  socket.onmessage = ({ data }) => {
    const { seq, ts } = JSON.parse(data);
    age.add(Date.now() - ts);
    if (last !== undefined && seq !== last + 1) faults.add(1);
    last = seq;
  };
  socket.onclose = () => setTimeout(() => connect(url), Math.random() * job.reconnectWithinMs);
}

export default function () {
  for (let viewer = __VU - 1; viewer < job.viewers; viewer += vus) {
    const url = job.urls[viewer % job.urls.length].replace('{{topic}}', `topic-${(viewer % job.topics) + 1}`);
    setTimeout(() => connect(url), (job.joinOverMs * viewer) / job.viewers);
  }
}
