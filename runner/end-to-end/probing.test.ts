import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { scratchDir, startCli } from './cli.fixture.ts';
import { type Behaviour, type FanOutServer, test } from './fan-out-server.fixture.ts';

function probe(scenario: object, args: string[] = ['--timeout', '60s']) {
  const cwd = scratchDir();
  writeFileSync(join(cwd, 'scenario.json'), JSON.stringify(scenario));
  return startCli(['probe', 'scenario.json', ...args], { cwd }).finished;
}

const withoutSequence = { fields: { sentAt: 'ts' } };
const skipping = (skipped: number): Behaviour => ({
  send: (client, body, sequence) => sequence === skipped || client.write(body),
});

describe.concurrent('a probe that publishes', () => {
  test.for<[string, Behaviour, RegExp]>([
    ['loses an event', skipping(2), /event 2 +\[topic-1\] did not come back.*NOT READY: .*deliveries\.lost/s],
    ['sends twice', { send: (client, body) => [body, body].map(client.write) }, /NOT READY: .*duplicated/],
    ['leaks a topic', { leaks: () => true }, /NOT READY: .*misrouted/],
    [
      'changes a value',
      { send: (client, body) => client.write(body.replace('goal', 'foul')) },
      /NOT READY: .*"text" \(3\)/,
    ],
    ['hangs up', { send: (client) => client.socket.terminate() }, /NOT READY: The connection ended/],
    [
      'drops the timestamp',
      { send: (client, body) => client.write(body.replace('"ts"', '"at"')) },
      /no readable timestamp at "ts"/,
    ],
  ])('is not OK with a server that %s', async ([, behaviour, says], { serve, expect }) => {
    const { code, output } = await probe((await serve(behaviour)).rooms());
    expect(output).toMatch(says);
    expect(code).toBe(1);
  });

  test('needs only the last event where only that counts', async ({ serve, expect }) => {
    const skips = async (sequence: number) =>
      probe((await serve(skipping(sequence))).scenario({ topics: { latestOnly: true } }));
    expect([(await skips(2)).code, (await skips(3)).code]).toEqual([0, 1]);
  });

  test("does not take an earlier run's event for the one just published", async ({ serve, expect }) => {
    const server = await serve({ connected: (client) => client.write('{"seq":1,"ts":1700000000000}'), send() {} });
    const { code, output } = await probe(server.scenario(), ['--messages', '1', '--timeout', '60s']);
    expect(output).toMatch(/did not come back.*NOT READY: .*None of the events came back/s);
    expect(code).toBe(1);
  });

  test('follows events by their stamps where there is no sequence', async ({ serve, expect }) => {
    const server = await serve();
    const { code, output } = await probe(
      server.scenario({ target: withoutSequence, publish: { body: '{"ts":{{sentAt}}}' } }),
    );
    expect(output).toMatch(/OK: Read 3 events.*ready to run\.$/m);
    expect(code).toBe(0);
  });

  test("waits for a slow join, holds all a viewer's topics, and makes no requests", async ({ serve, expect }) => {
    const server = await serve({ join: (_client, _topic, accept) => setTimeout(accept, 1500) });
    const viewers = [
      { name: 'few', count: 5 },
      { name: 'many', count: 5, topics: 2, writes: [{ name: 'ping', every: '10ms', send: '{"room":"x"}' }] },
    ];
    const requests = [{ name: 'post', rate: '100/s', url: `http://${server.host}/`, body: '{}' }];
    const { code, output } = await probe(server.rooms({ viewers, requests }));
    expect(output).toMatch(/One viewer of topic-1, topic-2 on.*OK: Read 6 events/s);
    expect([code, server.published.length]).toEqual([0, 9]);
  });
});

describe.concurrent('a probe of a chat', () => {
  const noEcho: Behaviour = { send: (client, body, _sequence, author) => client === author || client.write(body) };

  test('writes as many events as it was asked to', async ({ serve, expect }) => {
    const server = await serve();
    const { code, output } = await probe(server.chat());
    expect(output).toMatch(/write +\{"room":"topic-1","from":"0","seq":3.*OK: Read 3 events/s);
    expect([code, server.published.length]).toEqual([0, 3]);
  });

  test('brings a second viewer where there is no echo', async ({ serve, expect }) => {
    const { code, output } = await probe((await serve(noEcho)).chat({ target: { echo: false } }));
    expect(output).toMatch(/Two viewers.*OK: Read 6 events/s);
    expect(code).toBe(0);
  });

  test('is not OK where the scenario expects an echo that does not come', async ({ serve, expect }) => {
    const { code, output } = await probe((await serve(noEcho)).chat());
    expect(output).toMatch(/NOT READY: .*deliveries\.lost/);
    expect(code).toBe(1);
  });
});

describe.concurrent('a probe that watches', () => {
  /** Sends these sequences a moment after the viewer has subscribed, stamped this far ahead. */
  const sending = (sequences: number[], aheadMs = 0): Behaviour => ({
    connected: (client) =>
      client.socket.on('message', () => {
        client.write('{"type":"joined"}');
        const send = (seq: number) => client.write(JSON.stringify({ seq, ts: Date.now() + aheadMs }));
        setTimeout(() => sequences.forEach(send), 1000);
      }),
  });
  const watch = (server: FanOutServer, { target = {}, ...more }: { target?: object; topics?: object } = {}) => {
    const joining = { subscribe: 'hello', subscribed: { where: { type: 'joined' } }, maxSilence: '60s' };
    const scenario = server.scenario({ publish: null, target: { ...joining, ...target }, ...more });
    return probe(scenario, ['--messages', '2', '--timeout', '6s']);
  };

  test.for<[string, Behaviour, number, RegExp]>([
    ['counts up by one', sending([7, 8, 9]), 0, /OK: Read 3 events/],
    ['repeats', sending([7, 7, 8]), 1, /NOT READY: .*duplicated.*Check fields\.sequence/],
    ['goes back', sending([7, 9, 8]), 1, /NOT READY: .*reordered/],
    ['skips', sending([7, 9]), 1, /NOT READY: .*lost.*topics\.latestOnly/],
    ['is all history', sending([7, 8], -60_000), 1, /NOT READY: .*before the viewer connected/],
    ['is stamped ahead', sending([7, 8], 60_000), 1, /NOT READY: .*in the future/],
  ])('judges a stream that %s', async ([, behaviour, exitCode, says], { serve, expect }) => {
    const { code, output } = await watch(await serve(behaviour));
    expect(output).toMatch(says);
    expect(code).toBe(exitCode);
  });

  test('allows skips where only the latest counts', async ({ serve, expect }) => {
    const { code, output } = await watch(await serve(sending([7, 9])), { topics: { latestOnly: true } });
    expect(code, output).toBe(0);
  });

  test('says that loss is not checked where there is no sequence', async ({ serve, expect }) => {
    const { code, output } = await watch(await serve(sending([7, 9])), { target: withoutSequence });
    expect(output).toMatch(/OK: .*does not check for loss/);
    expect(code).toBe(0);
  });
});
