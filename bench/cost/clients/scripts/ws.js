import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import WebSocket from 'ws';
import { job, nextUrl, watch } from './watcher.cjs';

const options = {
  perMessageDeflate: false,
  // Grandstand does not check it either.
  skipUTF8Validation: true,
  // Without a shared context, each connection would build its own.
  ...(job.caFile && { secureContext: createSecureContext({ ca: readFileSync(job.caFile) }) }),
};

function opened() {
  watch(this);
}

function closed() {
  setTimeout(connect, Math.random() * job.reconnectWithinMs, this.url);
}

/** A close follows every error. */
function ignore() {}

function connect(url) {
  new WebSocket(url, options).on('open', opened).on('close', closed).on('error', ignore);
}

const startMs = performance.now() + job.leadMs;
let started = 0;

function joinThoseDue() {
  const due = Math.min(job.viewers, (job.viewers * (performance.now() - startMs)) / job.joinOverMs);
  // In steps, so that a script that is behind still gets to finish the handshakes that it has begun.
  for (let step = 0; started < due && step < 200; step++, started++) connect(nextUrl());
  if (started < job.viewers) setTimeout(joinThoseDue, 5);
}

setTimeout(joinThoseDue, job.leadMs);
setTimeout(() => process.exit(), job.stayMs);
