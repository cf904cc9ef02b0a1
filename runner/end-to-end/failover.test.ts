import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { runCli } from './cli.fixture.ts';
import { type Client, type FanOutServer, test } from './fan-out-server.fixture.ts';

/** The fault only marks a span of the run. The server does the harm itself, to five viewers, from its third event on. */
function withFault(server: FanOutServer, more: object = {}) {
  const call = { url: `http://${server.host}/`, method: 'GET' };
  const faults = [{ at: '2100ms', for: '1500ms', http: call, undo: call }];
  return server.scenario({ duration: '4s', faults, budgets: ['failoverTime < 500ms'], ...more });
}

const isHarmed = ({ viewer }: Pick<Client, 'viewer'>) => viewer % 4 === 0;

describe.concurrent('the failover time', () => {
  /** Each gives a server whose outage lasts until its eleventh event, and calls `over` as it mends each viewer. */
  const outages = {
    'viewers that are cut off': (isOut, over) => ({
      admit: (viewer) => (isOut() && isHarmed({ viewer }) ? 503 : undefined),
      send(client, body, sequence) {
        if (isOut() && isHarmed(client)) return client.socket.terminate();
        if (sequence > 3 && isHarmed(client)) over(client);
        client.write(body);
      },
    }),
    'connected viewers whose events are held': (isOut, over, held = []) => ({
      send(client, body, sequence) {
        if (isOut() && isHarmed(client)) return held.push(() => client.write(body));
        if (sequence > 3 && isHarmed(client)) over(client);
        for (const write of isOut() ? [] : held.splice(0)) write();
        client.write(body);
      },
    }),
    'connected viewers whose events are dropped': (isOut, over) => ({
      send(client, body, sequence) {
        if (isOut() && isHarmed(client)) return;
        if (sequence > 3 && isHarmed(client)) over(client);
        client.write(body);
      },
    }),
  };

  for (const [name, outage] of Object.entries(outages)) {
    test(`of ${name} ends when the server's outage did, and is in every report`, async ({ serve, expect }) => {
      const mendedAt = new Map<number, number>();
      const isOut = () => server.published.length >= 3 && server.published.length < 11;
      const server = await serve(
        outage(isOut, ({ viewer }) => mendedAt.set(viewer, mendedAt.get(viewer) ?? Date.now())),
      );
      const { result, output, outDir } = await runCli(withFault(server));
      const [{ beganAt, failoverTime, viewersTouched }] = result.faults;
      const trueMs = Math.max(...mendedAt.values()) - Date.parse(result.run.startedAt) - beganAt;
      // On a busy machine other viewers are held up too, which is then part of the figure.
      const isCalm = result.generator.lag.max < 100 && result.publishWait.max < 100;
      expect(failoverTime, output).toBeGreaterThan(trueMs - 10);
      expect(failoverTime, output).toBeLessThan(isCalm ? trueMs + 150 : result.run.elapsed - beganAt + 1);
      expect(viewersTouched).toBeGreaterThanOrEqual(5);
      if (isCalm) expect([viewersTouched, result.budgets[0].verdict]).toEqual([5, 'fail']);
      expect(result.failoverTime).toBe(failoverTime);
      const saved = ['summary.md', 'junit.xml'].map((file) => readFileSync(join(outDir, file), 'utf8'));
      for (const text of [output, ...saved]) expect(text).toMatch(/viewers touched, failover \S+ m?s after it began/);
      expect(readFileSync(join(outDir, 'report.html'), 'utf8')).toContain('>Failover<');
    });
  }

  test('of viewers that never come back cannot pass', async ({ serve, expect }) => {
    const server = await serve({
      send: (client, body, sequence) =>
        sequence >= 3 && isHarmed(client) ? client.socket.terminate() : client.write(body),
    });
    const viewers = [{ name: 'all', count: 20, reconnect: false }];
    const { result, output } = await runCli(
      withFault(server, { viewers, drain: '200ms', budgets: ['failoverTime < 1min'] }),
    );
    expect(result.budgets[0].verdict).toBe('inconclusive');
    expect(result.faults[0].failoverTime).toBeGreaterThan(4000 - result.faults[0].beganAt);
    expect(output).toContain('no failover in');
  });
});
