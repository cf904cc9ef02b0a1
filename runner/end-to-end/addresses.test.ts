import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { startAgent, startControlNats } from '../agents/agents.fixture.ts';
import { runCli, scratchDir, startCli } from './cli.fixture.ts';
import { type FanOutServer, test } from './fan-out-server.fixture.ts';
import { withNames } from './names.fixture.ts';

const TWO = withNames({ 'live.test': ['127.0.0.2', '127.0.0.1'] });

const named = (server: FanOutServer, more = {}) =>
  server.scenario({ target: { url: `ws://live.test:${server.port}/?viewer={{viewer}}` }, ...more });
const namesOf = ({ port }: FanOutServer) => [1, 2].map((last) => `live.test:${port} (127.0.0.${last})`);

// Only Linux answers on all of 127.0.0.0/8.
describe.runIf(process.platform === 'linux').concurrent('a name with several addresses', () => {
  test('has its crowd spread, and loses what a silent address owes', async ({ serve, expect }) => {
    const reached: string[] = [];
    const server = await serve({
      connected: ({ request }) => reached.push(`${request.headers.host} (${request.socket.localAddress})`),
      send: (client, body) => client.request.socket.localAddress === '127.0.0.1' && client.write(body),
    });
    await server.alsoOn('127.0.0.2');
    const [first, second] = namesOf(server);
    const budgets = [
      `gateways.live.test:${server.port}.viewers.joined == 20`,
      `addresses.${first}.deliveries.lost == 0`,
    ];
    const { code, result, output } = await runCli(named(server, { budgets }), [], TWO);
    expect(code, output).toBe(1);
    expect(reached.sort()).toEqual([...Array(10).fill(first), ...Array(10).fill(second)]);
    expect(result.reasons).toEqual([expect.stringContaining('deliveries.lost was')]);
    expect(result.budgets.slice(0, 2)).toMatchObject([{ verdict: 'pass' }, { verdict: 'pass' }]);
    expect(result.addresses[second].deliveries).toMatchObject({ delivered: 0, lost: result.deliveries.lost });
    expect(output).toContain(`${second}: 10 at the peak`);
  });

  test('fails if one refuses, though its viewers all join at the other', async ({ serve, expect }) => {
    const server = await serve();
    const [first, second] = namesOf(server);
    const { code, result, output } = await runCli(named(server), [], TWO);
    expect(code, output).toBe(1);
    expect(result.viewers).toMatchObject({ joined: 20, failed: 0 });
    expect(result.addresses).toMatchObject({ [first]: { failedConnects: 0 }, [second]: { failedConnects: 10 } });
    expect(result.reasons).toEqual([
      `unreachableGateways was 1, and the budget is == 0. No viewer could connect to ${second}.`,
    ]);
  });

  test('is not ready, says the probe, if the address that its viewer did not use is dead', async ({
    serve,
    expect,
  }) => {
    const server = await serve();
    const file = join(scratchDir(), 'scenario.json');
    writeFileSync(file, JSON.stringify(named(server)));
    const { code, output } = await startCli(['probe', file, '--messages', '1', '--timeout', '30s'], { env: TWO })
      .finished;
    const [first, second] = namesOf(server);
    expect(code, output).toBe(4);
    expect(output).toContain(`${first}: takes connections.`);
    expect(output).toContain(`NOT READY: Could not connect to ${second}: ECONNREFUSED.`);
  });

  test('is looked up by the agents, and not by the controller', async ({ serve, expect, onTestFinished }) => {
    const context = { onTestFinished };
    const server = await serve();
    await server.alsoOn('127.0.0.2');
    const { url } = await startControlNats(context);
    startAgent(context, url, ['--once'], TWO);
    const { code, result, output } = await runCli(named(server), ['--agents', '1', '--nats', url], withNames({}));
    expect(code, output).toBe(0);
    expect(Object.keys(result.addresses)).toEqual(namesOf(server));
    expect(result.unreachableGateways).toBe(0);
  });
});
