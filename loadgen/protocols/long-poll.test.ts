import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { until } from './host.fixture.ts';
import { expectParity, startViewer } from './parity.fixture.ts';
import { listen } from './servers.fixture.ts';

const events = (...sequences: number[]) => JSON.stringify(sequences.map((seq) => ({ seq, ts: Date.now() })));

test('polls from its last sequence through gzip, quiet replies, closed connections and a failure', async () => {
  const replies = [
    (response) =>
      response.writeHead(200, { 'content-encoding': 'gzip', 'set-cookie': 'node=a' }).end(gzipSync(events(1, 2))),
    (response) => response.writeHead(204).end(),
    // Neither of these servers closes the connection, and neither would answer on it again.
    (response) => response.socket.write('HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\n[]'),
    (response) => response.socket.write('HTTP/1.1 304 OK\r\nConnection: TE, Close\r\n\r\n'),
    (response) => response.end(events(3)),
    (response) => response.writeHead(503).end('busy'),
    (response) => response.end(events(4)),
  ];
  const asked: string[] = [];
  const server = http.createServer((request, response) => {
    asked.push(`${request.url} ${request.headers.cookie ?? ''}`);
    replies.shift()?.(response);
  });
  const viewer = await startViewer({ protocol: 'long-poll', url: `http://${await listen(server)}/{{cursor}}` });
  await until(() => expect(asked).toEqual(['/0 ', ...[2, 2, 2, 2, 3, 3, 4].map((cursor) => `/${cursor} node=a`)]));
  expect([viewer.events, viewer.causes]).toEqual([[1, 2, 3, 4], [expect.stringContaining('HTTP 503')]]);
});

test('a viewer ends with the events of a loop around fetch, behind a redirect', async () => {
  const setUp = async () => {
    const log: { seq: number }[] = [];
    const waiting: (() => unknown)[] = [];
    let isRefusing = false;
    const server = http.createServer(({ url }, response) => {
      const [, place, after] = url!.split('/');
      if (isRefusing) return response.writeHead(503).end();
      if (place === 'old') return response.writeHead(307, { location: `/new/${after}` }).end();
      const answer = () => response.end(JSON.stringify(log.slice(Number(after))));
      return log.length > Number(after) ? answer() : waiting.push(answer);
    });
    function official(address: string, tell) {
      const stopped = new AbortController();
      void (async () => {
        for (let cursor = 0; !stopped.signal.aborted; ) {
          const news = await fetch(`http://${address}/old/${cursor}`, { signal: stopped.signal })
            .then((reply) => reply.json())
            .catch(() => sleep(100, []).finally(tell.refused));
          for (const { seq } of news) tell.event(seq);
          cursor += news.length;
        }
      })();
      return () => stopped.abort();
    }
    return {
      address: await listen(server),
      publish: (event) => [log.push(event), waiting.splice(0).map((answer) => answer())],
      refuse: (refuses: boolean) => (isRefusing = refuses),
      official,
      target: (address: string) => ({ protocol: 'long-poll', url: `http://${address}/old/{{cursor}}` }),
    };
  };
  const { cut } = await expectParity(setUp, { trials: ['clean', 'cut', 'refusal'] });
  expect(cut.events).toEqual(['before', 'during', 'after']);
});

test("a snapshot comes gzipped, with the stream's cookie", async () => {
  const asked: unknown[] = [];
  const server = http.createServer(({ url, headers }, response) => {
    if (url === '/live')
      return response.writeHead(200, { 'content-type': 'text/event-stream', 'set-cookie': 'node=a' }).write('\n');
    asked.push([headers.cookie, headers['accept-encoding']]);
    response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('{"through":7}'));
  });
  const origin = `http://${await listen(server)}`;
  const { steps } = await startViewer({
    protocol: 'sse',
    url: `${origin}/live`,
    snapshot: { url: `${origin}/state`, sequence: 'through' },
  });
  await until(() => expect(steps).toContainEqual(expect.objectContaining({ type: 'snapshot', sequence: 7 })));
  expect(asked.at(-1)).toEqual(['node=a', 'gzip']);
});
