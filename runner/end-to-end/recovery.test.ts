import { describe } from 'vitest';
import { runCli } from './cli.fixture.ts';
import { type FanOutServer, test } from './fan-out-server.fixture.ts';

/** The fault only marks a span of the run, with events 12 and 13 well inside it. The server does the harm itself. */
function withFault(server: FanOutServer, more: object) {
  const call = { url: `http://${server.host}/`, method: 'GET' };
  return server.scenario({
    duration: '5s',
    faults: [{ at: '2300ms', for: '1500ms', http: call, undo: call }],
    ...more,
  });
}

describe.concurrent('a fault', () => {
  const dropsTwo = { send: (client, body, sequence) => sequence === 12 || sequence === 13 || client.write(body) };

  test('that lost events for good is not recovered from, and fails', async ({ serve, expect }) => {
    const { code, result, output } = await runCli(withFault(await serve(dropsTwo), {}));
    expect(code, output).toBe(1);
    expect(result.faults).toMatchObject([{ error: null, recovered: false, resumed: true, lost: 40 }]);
  });

  test('may lose what a budget allows, and the result lists the waiver', async ({ serve, expect }) => {
    const budgets = ['undisturbed.deliveries.lost == 0'];
    const { code, result, output } = await runCli(withFault(await serve(dropsTwo), { budgets }));
    expect(code, output).toBe(0);
    expect(result).toMatchObject({ deliveries: { lost: 40 }, faults: [{ recovered: false, lost: 40 }] });
    expect(result.notChecked.join()).toMatch(/deliveries\.lost == 0: waived .* came to 40/);
  });

  test('after which nothing is sent is not recovered from, though there is no sequence', async ({ serve, expect }) => {
    const server = await serve({ send: (client, body) => server.published.length < 12 && client.write(body) });
    const { code, result, output } = await runCli(
      withFault(server, { target: { fields: { sentAt: 'ts' } }, publish: { body: '{"ts":{{sentAt}}}' } }),
    );
    expect(code, output).toBe(1);
    expect(result.deliveries).toMatchObject({ expected: 600, delivered: 220, lost: 380 });
    expect(result.faults).toMatchObject([{ error: null, recovered: false, resumed: false }]);
  });
});
