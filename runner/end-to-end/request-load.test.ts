import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'vitest';
import { runCli, scratchDir } from './cli.fixture.ts';
import { startFanOutServer } from './fan-out-server.fixture.ts';

/** A fan-out server that echoes what viewers send, but not viewer 0's, and beside it an API that keeps notes. */
async function start({ onTestFinished }) {
  const stream = await startFanOutServer({
    connected: ({ socket, viewer }) => socket.on('message', (bytes) => viewer !== 0 && socket.send(String(bytes))),
  });
  const notes = new Set<string>();
  const http = createServer(async (request, response) => {
    if (request.url === '/hang') return;
    if (request.method === 'GET') return void response.end([...notes].join());
    const { id, n } = JSON.parse(await text(request));
    if (n % 10 === 0) response.statusCode = 503;
    else if (n % 10 !== 1) notes.add(id);
    response.end();
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    stream.close();
    http.close().closeAllConnections();
  });
  return { scenario: stream.scenario, api: `http://127.0.0.1:${http.address().port}` };
}

test.concurrent('refusals and writes that cannot be read back are counted exactly, across workers', async (context) => {
  const { scenario, api } = await start(context);
  const post = {
    name: 'post',
    rate: '50/s',
    until: '2s',
    url: api,
    body: '{"id":"{{id}}","n":{{index}}}',
    readBack: { url: api },
  };
  const { result, outDir } = await runCli(scenario({ requests: [post], generator: { workers: 2, maxLag: '30s' } }));
  context.expect(result).toMatchObject({
    verdict: 'fail',
    requests: {
      post: {
        count: 100,
        failed: 10,
        successRate: 0.9,
        latency: { count: 100 },
        ownWrites: { checked: 90, missed: 10 },
      },
      'post-readBack': { count: 90, failed: 0 },
    },
    causes: { requestFailures: { 'post: HTTP 503': 10 } },
  });
  context.expect(readFileSync(join(outDir, 'report.html'), 'utf8')).toContain('10 of 90 own writes missed');
});

test.concurrent('a viewer that never sees its own write fails the run', async (context) => {
  const { scenario } = await start(context);
  const writes = [{ name: 'chat', at: '2s', every: '500ms', timeout: '3s', send: { say: '{{id}}' } }];
  const { result } = await runCli(scenario({ viewers: [{ name: 'all', count: 5, writes }] }));
  context.expect(result.groups.all.requests.chat).toMatchObject({ count: 10, ownWrites: { checked: 10, missed: 2 } });
  context.expect(result.verdict).toBe('fail');
});

test.concurrent('a write is still missed if its viewer is due to leave before the timeout', async (context) => {
  const { scenario } = await start(context);
  const writes = [{ name: 'chat', at: '2s', every: '500ms', timeout: '5s', send: { say: '{{id}}' } }];
  const { result } = await runCli(
    scenario({ duration: '4s', viewers: [{ name: 'all', count: 5, stay: '3s', writes }] }),
  );
  context.expect(result.requests.chat).toMatchObject({ count: 10, ownWrites: { checked: 10, missed: 2 } });
  context.expect(result.verdict).toBe('fail');
});

/** A fan-out server that counts three messages on its bus for each publish, and had counted some before the run. */
async function startCounting({ onTestFinished }) {
  const server = await startFanOutServer({
    snapshot: (response) => response.end(`sent{to="bus"} ${500 + 3 * server.published.length}\nsent{to="disk"} 9\n`),
  });
  onTestFinished(server.close);
  return { ...server, url: `http://${server.host}/metrics` };
}

test.concurrent("amplification in the user's system comes from its counters and from what the run saw", async (context) => {
  const { scenario, url, host } = await startCounting(context);
  const { result, outDir } = await runCli(
    scenario({
      requests: [{ name: 'read', rate: '5/s', url: `http://${host}/` }],
      amplification: { url, betweenServers: 'sent{to="bus"}' },
      budgets: ['amplification.betweenServersPerInput <= 2'],
    }),
  );
  context.expect(result.amplification).toMatchObject({ inputs: 10, betweenServers: 30, toViewers: 200 });
  context.expect(result.reasons).toEqual([context.expect.stringContaining('betweenServersPerInput was 3')]);
  context.expect(readFileSync(join(outDir, 'report.html'), 'utf8')).toContain('10 inputs made 30 messages between');
});

test.concurrent('a counter that cannot be had never passes', async (context) => {
  const { scenario, url } = await startCounting(context);
  const budgets = ['amplification.betweenServers <= 100'];
  const misspelt = await runCli(scenario({ amplification: { url, betweenServers: 'snet' }, budgets }));
  context.expect(misspelt.result).toMatchObject({ verdict: 'inconclusive', amplification: { betweenServers: null } });
  const unnamed = await runCli(scenario({ amplification: { url }, budgets }));
  context.expect(unnamed.output).toContain('no counter is named');
  context.expect(unnamed.output).toContain('needs amplification.betweenServers');
  const down = await startCounting(context);
  down.close();
  const unread = await runCli(scenario({ amplification: { url: down.url, betweenServers: 'sent' } }));
  context.expect(unread).toMatchObject({ code: 4, output: context.expect.stringContaining('ECONNREFUSED') });
});

test.concurrent('requests that never got a connection make the run inconclusive', async (context) => {
  const { scenario, api } = await start(context);
  const requests = [{ name: 'read', rate: '20/s', url: `${api}/hang`, connections: 1, timeout: '500ms' }];
  const { result } = await runCli(scenario({ requests, budgets: ['requests.read.successRate >= 0%'] }));
  context.expect(result.verdict).toBe('inconclusive');
  context.expect(result.reasons.join()).toContain('"read" were not sent');
  context.expect(result.doubts).toContainEqual({ kind: 'requestsUnsent', text: result.generator.problems[0] });
});

test.concurrent.for([
  ['a breach of a rule fails', "record('once', index !== 3)", 'fail', 'checks.once.failed was 1'],
  ['a check that is not declared is inconclusive', "record('typo', true)", 'inconclusive', 'no check named "typo"'],
])('with a driver and an audit, %s', async ([, statement, verdict, reason], context) => {
  const { scenario, api } = await start(context);
  const checks = { once: {}, unused: {}, slow: { kind: 'share', predicted: 0.26 }, turns: { kind: 'amount' } };
  const file = join(scratchDir(), 'driven.ts');
  writeFileSync(
    file,
    `export default { ...${JSON.stringify(scenario({ checks, requests: [{ name: 'read', rate: '4/s' }] }))},
      driver() {
        let turns = 0;
        const read = async ({ index, send, record }) => {
          turns++;
          await send({ url: '${api}' });
          record('slow', index % 4 === 0);
          ${statement};
        };
        return { requests: { read }, notes: () => turns };
      },
      audit: ({ notes, record }) => notes.forEach((turns) => record('turns', turns)),
    };`,
  );
  const { result, output } = await runCli(file);
  context.expect(result?.reasons.join(), output).toContain(reason);
  context.expect(result).toMatchObject({
    verdict,
    checks: { unused: { count: 0, failed: null }, slow: { share: 0.25, predicted: 0.26 }, turns: { total: 12 } },
  });
});
