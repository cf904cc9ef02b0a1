import type { ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import type { TraceStep } from './trace.ts';

type Trace = (step: TraceStep) => void;

const REQUEST = /^([A-Z]+ \S+) HTTP\/1\.1\r\n.*?\r\n\r\n(.*)/s;
const CONTENT_ENCODING = /^content-encoding: *(gzip|deflate)/im;
const NO_REFUSAL = /^HTTP\/1\.\d [12]/;

/**
 * Tells the trace what a protocol writes and reads. Of HTTP it tells no header, since those may be
 * secret, and of the reply on a stream only a refusal or its compression. What travels inside is told by the protocol that it is for.
 */
export function withWireTrace<Options>(
  create: ProtocolFactory<Options>,
  trace: Trace,
  isInner = false,
): ProtocolFactory<Options> {
  return (host) => {
    const http = new Map<number, 'asked' | 'answered'>();
    const tell = (type: 'sent' | 'received', viewer: number, data: Uint8Array | string): void =>
      trace({ type, viewer, latin1: Buffer.from(data).toString('latin1') });
    const traced: ProtocolHost<Options> = {
      ...host,
      traceInner: (inner) => withWireTrace(inner, trace, true),
      async request(viewer, request) {
        // The transport around an inner protocol tells of it.
        if (isInner) return host.request(viewer, request);
        const { method = 'GET', url, body = '' } = request;
        tell('sent', viewer, `${method} ${url.pathname}${url.search} ${body}`);
        const reply = await host.request(viewer, request);
        tell('received', viewer, Buffer.concat([Buffer.from(`HTTP ${reply.status} `), reply.body]));
        return reply;
      },
      write(viewer, data) {
        const line = REQUEST.exec(Buffer.from(data).toString())?.slice(1).join(' ');
        if (line !== undefined || !http.has(viewer)) tell('sent', viewer, line ?? data);
        if (line !== undefined) http.set(viewer, 'asked');
        host.write(viewer, data);
      },
    };
    const protocol = create(traced);
    const read = protocol.read.bind(protocol);
    protocol.read = (viewer, bytes, start, end) => {
      const stage = http.get(viewer);
      const text = bytes.toString('latin1', start, end);
      if (stage === undefined) tell('received', viewer, bytes.subarray(start, end));
      else if (stage === 'asked' && !NO_REFUSAL.test(text))
        trace({ type: 'received', viewer, latin1: text.replace(/^(HTTP\/[^\r]*).*?(\r\n\r\n|$)/s, '$1 ') });
      else if (stage === 'asked' && CONTENT_ENCODING.test(text))
        tell('received', viewer, `HTTP 200, compressed by ${CONTENT_ENCODING.exec(text)![1]}`);
      if (stage === 'asked') http.set(viewer, 'answered');
      read(viewer, bytes, start, end);
    };
    return protocol;
  };
}

/**
 * Passes steps on a moment after they are taken. By then the scrubber knows whatever secret was captured from them,
 * and bytes that proved to be a message need be told only as that.
 */
export function deferredTrace(send: (step: TraceStep, atMs: number) => void, now: () => number): Trace {
  const waiting: [step: TraceStep, atMs: number][] = [];
  function flush(): void {
    for (const taken of waiting.splice(0)) send(...taken);
  }
  return (step) => {
    if (waiting.length === 0) setImmediate(flush);
    if (step.type === 'message' && waiting.at(-1)?.[0].type === 'received') waiting.pop();
    waiting.push([step, now()]);
  };
}
