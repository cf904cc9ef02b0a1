// biome-ignore-all lint/suspicious/noTemplateCurlyInString: ${NAME} is a scenario's own syntax.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect, stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { run as runInProcess } from '../../cli/library.ts';
import { scratchDir, startCli } from '../end-to-end/cli.fixture.ts';
import { type Behaviour, startFanOutServer } from '../end-to-end/fan-out-server.fixture.ts';
import { ENCODINGS } from './secrets.fixture.ts';

const SEED = Number(process.env.SECRETS_SEED ?? 1);
const VIEWERS = 4;
const PLACES = ['env', 'header', 'password', 'query', 'message', 'publish', 'flag', 'pem1', 'pem2', 'nats'] as const;

/** Each has two halves that no escaping of punctuation changes, round characters that every encoding does. */
function madeUpSecrets() {
  const half = fc.stringMatching(/^[A-Z][0-9][a-z][A-Za-z0-9]{6}$/);
  const secret = fc.tuple(half, fc.constantFrom('/', '+', '/+', '='), half).map((parts) => parts.join(''));
  const all = fc.sample(fc.noBias(secret), { seed: SEED, numRuns: PLACES.length + VIEWERS });
  const byPlace = Object.fromEntries(PLACES.map((place, index) => [place, all[index]!]));
  return { ...(byPlace as Record<(typeof PLACES)[number], string>), tokens: all.slice(PLACES.length), all };
}

const made = madeUpSecrets();
const PEM = `-----BEGIN MADE-UP KEY-----\n${made.pem1}\n${made.pem2}\n-----END MADE-UP KEY-----\n`;
const encodingsOf = (secret: string) => Object.values(ENCODINGS).map((encode) => encode(secret));

/** Any half of a secret, and the middle of each of its encodings, which its neighbours do not change. */
const TELLTALES = made.all.flatMap((secret) => [
  secret.slice(0, 9),
  secret.slice(-9),
  ...encodingsOf(secret).map((encoded) => encoded.slice(-22, -6)),
]);

function expectNoSecret(texts: Record<string, string>) {
  for (const [where, text] of Object.entries(texts))
    expect(
      TELLTALES.filter((telltale) => text.includes(telltale)),
      `${where}, with seed ${SEED}`,
    ).toEqual([]);
}

function filesIn(folder: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return Object.fromEntries(files.map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), 'utf8')]));
}

async function serve(behaviour?: Behaviour) {
  const server = await startFanOutServer(behaviour);
  onTestFinished(server.close);
  return server;
}

/** Starts a command on a module, in which `code` may change `scenario`. */
function start([command = '', ...flags]: string[], scenario: object, code = '', env: Record<string, string> = {}) {
  const cwd = scratchDir();
  writeFileSync(
    join(cwd, 'feed.mjs'),
    `const scenario = ${JSON.stringify(scenario)};\n${code}\nexport default scenario;`,
  );
  writeFileSync(join(cwd, 'tokens.txt'), made.tokens.join('\n'));
  writeFileSync(join(cwd, 'echoes.txt'), `${[...made.all, PEM].flatMap(encodingsOf).join('\n')}\n`);
  const cli = startCli([command, 'feed.mjs', ...flags], {
    cwd,
    env: { PLANTED: made.env, PEM, GRANDSTAND_NATS_TOKEN: made.nats, ...env },
  });
  return { ...cli, out: join(cwd, 'out') };
}

/** A scenario with a secret in each place that takes one, and a fault that prints them all. */
function planted(server: Awaited<ReturnType<typeof serve>>) {
  const login = `amy:${encodeURIComponent(made.password)}`;
  const query = `viewer={{viewer}}&t={{token}}&access_token=${encodeURIComponent(made.query)}`;
  return server.scenario({
    target: {
      url: `ws://${login}@127.0.0.1:\${PORT}/?${query}`,
      headers: { 'x-planted': '${PLANTED}', 'x-api-key': made.header },
      subscribe: { routing_key: 'orders.created', password: made.message },
      tokens: 'tokens.txt',
    },
    publish: { headers: { authorization: `Bearer ${made.publish}` } },
    viewers: [{ name: 'all', count: VIEWERS, reconnect: { base: '5ms', max: '10ms' } }],
    faults: [{ at: '1s', run: ['sh', '-c', 'cat echoes.txt; echo "$@" >&2', 'sh', '${PEM}', '--token', made.flag] }],
  });
}

const portOf = ({ host }: { host: string }) => ({ PORT: host.split(':')[1]! });
const TOKEN_FUNCTION = `scenario.target.tokens = async (viewer) => ${JSON.stringify(made.tokens)}[viewer];`;

describe('secrets that are planted in each place, and given back in each encoding,', { timeout: 60_000 }, () => {
  test.each([
    ['a file', ''],
    ['a function', TOKEN_FUNCTION],
  ])('are in no file, stream or metric of a run whose tokens come from %s', async (_source, code) => {
    const echoes = made.all.flatMap(encodingsOf);
    const reasons = echoes.filter((echo) => echo.length < 120);
    const server = await serve({
      connected({ socket, viewer }) {
        if (viewer === 0) for (const echo of echoes.splice(0)) socket.send(`echo ${echo}`);
        else if (reasons.length > 0) socket.close(4000, reasons.pop());
      },
    });
    const printing = `scenario.target.decode = (message) => {
      if (String(message).startsWith('echo')) console.log(String(message));
      return [];
    };
    scenario.audit = () => { throw new Error('the audit saw ' + process.env.PEM); };`;
    const run = start(['run', '--out', 'out', '--metrics-port', '0'], planted(server), code + printing, portOf(server));
    const [, metricsUrl = ''] = await run.waitFor(/Metrics at (\S+),/);
    const metrics = await (await fetch(metricsUrl)).text();
    await run.waitFor(/Saved in/);
    await fetch(metricsUrl).catch(() => undefined);
    const { output } = await run.finished;
    const files = filesIn(run.out);

    expectNoSecret({ output, metrics, ...files });
    expect(files['faults.log']).toMatch(/\$\{PEM\}.*\[hidden\]/s);
    expect(files['worker-1.log']).toMatch(/echo \$\{PLANTED\}.*echo \[hidden\]/s);
    expect(files['result.json']).toContain('the audit saw ${PEM}');
    expect(Object.keys(JSON.parse(files['result.json']!).gateways)).toEqual([server.host]);
  });

  test('are not in what the probe prints, which still shows what is no secret', async () => {
    // This scenario has no publisher, and the probe has only the first viewer.
    const known = [...PLACES.filter((place) => place !== 'publish').map((place) => made[place]), made.tokens[0]!];
    const server = await serve({
      connected({ socket }) {
        // The probe shows each event, but few of any other kind of message.
        socket.on('message', (subscription) => {
          const echoes = [String(subscription), ...known.flatMap(encodingsOf)];
          for (const [index, echo] of echoes.entries())
            socket.send(`{"seq":${index + 1},"ts":${Date.now()},"e":${JSON.stringify(echo)}}`);
        });
      },
    });
    const { target, ...rest } = planted(server);
    const scenario = { ...rest, target: { ...target, maxSilence: '60s' }, publish: undefined };
    const count = String(1 + known.length * encodingsOf('').length);
    const probe = start(['probe', '--messages', count, '--timeout', '50s'], scenario, TOKEN_FUNCTION, portOf(server));
    const { output } = await probe.finished;
    expectNoSecret({ output });
    expect(output).toContain(`"seq":${count},`);
    expect(output).toContain('orders.created');
    expect(output).toContain(`on ${server.host}.`);
  });

  test.each([
    ['an unhandled rejection', 'Promise.reject(new Error(text, { cause: { text } }))'],
    ['an uncaught exception', 'setImmediate(() => { throw text; })'],
    ['a line that is written in pieces', 'for (const piece of text) process.stderr.write(piece); process.exit(4)'],
  ])('are not in %s', async (_name, statement) => {
    const code = `const text = 'said ' + process.env.PEM + process.env.PLANTED;
      ${statement};
      await new Promise((resolve) => setTimeout(resolve, 30_000));`;
    const { code: exitCode, output } = await start(['check'], {}, code).finished;
    expectNoSecret({ output });
    expect(output).toMatch(/said \$\{PEM\}.*\$\{PLANTED\}/s);
    expect(exitCode).toBe(4);
  });

  test("are not in a worker's crash", async () => {
    const server = await serve();
    const code = `scenario.target.tokens = (viewer) => {
      const token = ${JSON.stringify(made.tokens)}[viewer];
      if (process.send) Promise.reject(new Error('crashed with ' + token));
      return token;
    };
    scenario.faults = [];`;
    const run = start(['run', '--out', 'out'], planted(server), code, portOf(server));
    const { output } = await run.finished;
    const files = filesIn(run.out);
    expectNoSecret({ output, ...files });
    expect(files['worker-1.log']).toContain('crashed with [hidden]');
  });
});

test("the library's run() throws no secret, and leaves its caller's streams alone", { timeout: 60_000 }, async () => {
  const server = await serve();
  const snapshot = { url: `http://${server.host}/?t={{token}}`, sequence: 'through' };
  const scenario = server.scenario({ target: { snapshot, headers: { 'x-api-key': made.header } } });
  const file = join(scratchDir(), 'feed.mjs');
  const tokens = `() => { throw new Error('no login with ${made.header}'); }`;
  writeFileSync(file, `const s = ${JSON.stringify(scenario)}; s.target.tokens = ${tokens}; export default s;`);
  const writers = [process.stdout.write, process.stderr.write];
  const error = inspect(await runInProcess(file, { out: scratchDir() }).catch((thrown) => thrown));
  expectNoSecret({ error });
  expect(error).toContain('target.tokens failed for viewer 0: no login with [hidden]');
  expect([process.stdout.write, process.stderr.write]).toEqual(writers);
});

test('a run whose tokens function fails names the key and the viewer', { timeout: 60_000 }, async () => {
  const server = await serve();
  const code = `scenario.target.tokens = (viewer) => { if (viewer === 2) throw new Error('no login'); return 'abcd'; };`;
  const ended = await start(['run', '--out', 'out'], planted(server), code, portOf(server)).finished;
  expect(ended.output).toContain('target.tokens failed for viewer 2: no login');
  expect(ended.code).not.toBe(0);
});

test.each([
  ['a name', { name: 'a\x1b]0;title\x07\x9b2J\rb\u202e' }, ''],
  ['an unknown key', { 'a\x1b[2J\x07': 1 }, ''],
  ["what a scenario's code prints", {}, "console.log('a\\x1b[2J\\b')"],
])('control characters in %s do not reach the terminal', { timeout: 60_000 }, async (_name, more, code) => {
  const { output } = await start(['check'], (await serve()).scenario(more), code).finished;
  expect(output).toContain('a\\u{1b}');
  expect(stripVTControlCharacters(output)).toBe(output);
  expect(output).not.toMatch(/(?!\n)[\p{Cc}\p{Bidi_Control}]/u);
});
