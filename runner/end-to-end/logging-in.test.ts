import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startAgent, startControlNats } from '../agents/agents.fixture.ts';
import { runCli, runWithCode, scratchDir, startCli } from './cli.fixture.ts';
import { allDelivered, test } from './fan-out-server.fixture.ts';

const passwordOf = (index: number) => `p"a&ss, ${index} wörd`;

/** A server whose tickets work once, and whose snapshots need the cookie and the key of a login. */
async function startLogins(serve, behaviour = {}) {
  const tickets = new Set<string>();
  const visits = new Map<string, string>();
  const seen = { secrets: [] as string[], emails: new Set<string>(), joins: 0 };
  const server = await serve({
    publish(body, fanOut, response) {
      if (response.req.url !== '/login') return void response.end(fanOut(body));
      const { email, password } = JSON.parse(body);
      if (password !== passwordOf(parseInt(email, 10))) return void response.writeHead(401).end(`wrong: ${password}`);
      const [pass, badge, visit] = [`${randomUUID()}/+&=`, randomUUID(), randomUUID().slice(-20)];
      tickets.add(pass);
      seen.secrets.push(pass.slice(0, 36), badge, visit);
      visits.set(badge, visit);
      seen.emails.add(email);
      response.setHeader('set-cookie', `visit=${visit}`).end(JSON.stringify({ access: { pass, badge } }));
    },
    admit(_viewer, request) {
      if (!tickets.delete(new URL(request.url, 'http://x').searchParams.get('p')!)) return 401;
      seen.joins++;
    },
    snapshot(response, through) {
      const { cookie, 'x-badge': badge } = response.req.headers;
      response.writeHead(cookie === `visit=${visits.get(badge)}` ? 200 : 403).end(JSON.stringify({ through, badge }));
    },
    ...behaviour,
  });
  const accounts = join(scratchDir(), 'accounts.csv');
  const rows = Array.from(
    { length: 20 },
    (_, index) => `${index}@x;"${passwordOf(index).replace('"', '""')}";48213\r\n`,
  );
  writeFileSync(accounts, `\ufeffemail;Pass Word;PIN\r\n${rows.join('')}`);
  const login = {
    name: 'login',
    http: {
      url: `http://${server.host}/login`,
      body: { email: '{{account.email}}', password: '{{account.Pass Word}}' },
    },
    capture: { pass: 'access.pass', badge: 'access.badge' },
  };
  const target = {
    url: `ws://${server.host}/?p={{pass}}`,
    accounts,
    steps: [login, 'connect'],
    snapshot: { url: `http://${server.host}/`, sequence: 'through', headers: { 'x-badge': '{{badge}}' } },
  };
  return { server, seen, target, login };
}

const allWritten = ({ outDir, output }) =>
  output +
  readdirSync(outDir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'))
    .join();

test.concurrent('each connection on an agent logs in with its own account, and nothing secret is written', async ({
  serve,
  expect,
  onTestFinished,
}) => {
  const { url } = await startControlNats({ onTestFinished });
  startAgent({ onTestFinished }, url, ['--once']);
  let cuts = 0;
  const { server, seen, target } = await startLogins(serve, {
    connected: ({ socket, request }) =>
      cuts++ < 20 && socket.close(4000, `${request.url.slice(4)} ${request.headers.cookie.slice(-20)}`),
  });
  const budgets = ['disconnects <= 20', 'requests.login.latency.max < 1m'];
  const run = await runCli(server.scenario({ target, budgets, generator: { workers: 2, maxLag: '30s' } }), [
    '--agents',
    '1',
    '--nats',
    url,
  ]);
  expect(run.result, run.output).toMatchObject({
    verdict: 'pass',
    requests: { login: { count: 40, failed: 0, latency: { count: 40 } } },
    snapshots: { failed: 0 },
  });
  expect([seen.joins, seen.emails.size]).toEqual([40, 20]);
  const written = allWritten(run);
  expect(written).toContain('Requests: login');
  expect(seen.secrets.filter((secret) => written.includes(secret))).toEqual([]);
});

test.concurrent('with churn, each viewer of an event stream logs in, and writes what it captured', async ({
  serve,
  expect,
}) => {
  const { server, seen, target } = await startLogins(serve);
  const writes = [{ name: 'read', every: '300ms', url: `http://${server.host}/`, headers: { 'x-badge': '{{badge}}' } }];
  const { result, output } = await runCli(
    server.scenario({
      target: { ...target, protocol: 'sse', url: `http://${server.host}/events` },
      viewers: [{ name: 'all', count: 5, churn: '1s', writes }],
    }),
  );
  expect(result, output).toMatchObject({ requests: { login: { count: result.viewers.joined }, read: { failed: 0 } } });
  expect(seen.emails.size).toBeGreaterThan(5);
});

test.concurrent('the probe shows each step, and hides what it captured', async ({ serve, expect }) => {
  const { server, seen, target, login } = await startLogins(serve);
  const probe = async (steps: unknown[]) => {
    const file = join(scratchDir(), 'scenario.json');
    writeFileSync(file, JSON.stringify(server.scenario({ target: { ...target, steps } })));
    return startCli(['probe', file]).finished;
  };
  const wrong = { ...login, http: { ...login.http, body: { email: '1@x', password: '{{account.Pass Word}}' } } };
  const pin = { send: { pin: '{{account.PIN}}' } };
  const [good, bad] = await Promise.all([probe([login, 'connect', pin]), probe([wrong, 'connect'])]);
  expect(good.code, good.output).toBe(0);
  expect(good.output).toMatch(
    /step +login: POST .*\n +answered: it has access.pass, access.badge\n +captured pass, badge/,
  );
  expect(seen.secrets.filter((secret) => good.output.includes(secret))).toEqual([]);
  expect(good.output).toMatch(/sent +\{"pin":"\[hidden\]"/);
  expect(bad.output).toContain('login failed: HTTP 401: wrong: [hidden]');
});

test.concurrent('a signed handshake is in join time, and pings are answered', async ({ serve, expect }) => {
  const pongs = new Set<string>();
  const server = await serve({
    publish: (body, fanOut, response) =>
      response.req.url === '/sign'
        ? response.end(`{"auth":"signed ${JSON.parse(body).socket}"}`)
        : response.end(fanOut(body)),
    connected({ socket, viewer, write }) {
      write(`{"type":"ping","n":"early${viewer}"}`);
      write(`{"type":"hello","socket":"s${viewer}"}`);
      let isKnown = false;
      const welcome = () => {
        isKnown = true;
        write('{"type":"known"}');
      };
      socket.on('message', (bytes) => {
        const { auth, type, n, join } = JSON.parse(String(bytes));
        if (type === 'pong') pongs.add(n);
        else if (auth === `signed s${viewer}`) setTimeout(welcome, 100);
        else if (!isKnown) socket.close(4401);
        else if (join) write(`{"type":"ping","n":"late${viewer}"}`);
      });
    },
  });
  const steps = [
    { expect: { type: 'hello' }, capture: { socket: 'socket' } },
    { http: { url: `http://${server.host}/sign`, body: { socket: '{{socket}}' } }, capture: { signature: 'auth' } },
    { send: { auth: '{{signature}}' } },
    { expect: { type: 'known' } },
  ];
  const replies = [{ to: { type: 'ping' }, capture: { n: 'n' }, send: { type: 'pong', n: '{{n}}' } }];
  const { result, output } = await runCli(server.rooms({ target: { steps, replies } }));
  expect(result, output).toMatchObject({ verdict: 'pass', deliveries: allDelivered(result.deliveries.expected) });
  expect(result.joinTime.p50).toBeGreaterThanOrEqual(99);
  expect(result.requests['step-4']).toMatchObject({ count: 20, failed: 0 });
  expect(result.requests['step-4'].latency.p50).toBeGreaterThanOrEqual(99);
  expect(pongs.size).toBe(40);
});

test.concurrent('functions make a token and take a step for each connection', async ({ serve, expect }) => {
  const urls: string[] = [];
  const server = await serve({ admit: (_viewer, { url }) => (urls.push(url!) <= 20 ? 503 : undefined) });
  const { result, output } = await runWithCode(
    server.scenario({ target: { url: `ws://${server.host}/?t={{token}}&s={{stamp}}` } }),
    `tokens: () => crypto.randomUUID(),
    steps: [async function sign({ viewer, request }) {
      const { status } = await request({ url: 'http://${server.host}/' });
      return { stamp: viewer + '-' + status };
    }, 'connect']`,
  );
  expect(result, output).toMatchObject({ viewers: { joined: 20 }, requests: { sign: { count: 40, failed: 0 } } });
  expect(new Set(urls.map((url) => url.split('&')[0])).size).toBe(40);
  expect(urls.join()).toContain('&s=19-200');
});

test.concurrent('with churn, an account is never connected twice at once', async ({ serve, expect }) => {
  const sockets = new Map();
  let overlaps = 0;
  const server = await serve({
    connected({ socket, request }) {
      if (sockets.get(request.url)?.readyState === socket.OPEN) overlaps++;
      sockets.set(request.url, socket);
    },
  });
  const accounts = join(scratchDir(), 'accounts.csv');
  writeFileSync(accounts, 'user\na\nb\nc\nd\ne\n');
  const target = { url: `ws://${server.host}/?u={{account.user}}`, accounts };
  const viewers = [{ name: 'all', count: 5, churn: '1s' }];
  const { result, output } = await runCli(server.scenario({ target, viewers, drain: '20s' }));
  expect(result.viewers.joined, output).toBe(result.viewers.planned);
  expect([overlaps, sockets.size, result.viewers.joined > 5]).toEqual([0, 5, true]);
});
