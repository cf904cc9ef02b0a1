import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it, vi } from 'vitest';
import { resultSchema } from '../../contract/result.ts';
import { runCli, scratchDir, startRun } from '../end-to-end/cli.fixture.ts';
import { startFanOutServer } from '../end-to-end/fan-out-server.fixture.ts';
import { clocksAhead, startAgent, startControlNats } from './agents.fixture.ts';

const WAIT = { timeout: 60_000 };

async function setUp(context, behaviour = {}) {
  const server = await startFanOutServer(behaviour);
  context.onTestFinished(() => server.close());
  const { url } = await startControlNats(context);
  return { server, url, on: (agents: number) => ['--agents', String(agents), '--nats', url] };
}

describe.concurrent('a run on agents', () => {
  it("finds the same known faults as one machine, though two agents' clocks are off", async (context) => {
    const { expect } = context;
    // Viewers 3 and 4 miss the fifth event, and viewer 5 gets the seventh twice.
    const { server, url, on } = await setUp(context, {
      send({ socket, viewer }, body, sequence) {
        if (sequence !== 5 || (viewer !== 3 && viewer !== 4)) socket.send(body);
        if (sequence === 7 && viewer === 5) socket.send(body);
      },
    });
    const agents = [
      startAgent(context, url, ['--once', '--name', 'ahead'], clocksAhead(100, 100)),
      startAgent(context, url, ['--once', '--name', 'behind'], clocksAhead(-100, -3000)),
      startAgent(context, url, ['--once', '--name', 'true']),
    ];
    const scenario = server.scenario({ duration: '4s', publish: { at: '3s' } });
    const { code, result, output } = await runCli(scenario, on(3));
    const alone = await runCli(scenario);

    expect(code, output).toBe(1);
    expect(resultSchema.parse(result)).toEqual(result);
    expect(result.deliveries).toMatchObject({ expected: 200, delivered: 198, lost: 2, duplicated: 1 });
    for (const key of ['viewers', 'events', 'deliveries', 'chatter']) expect(result[key]).toEqual(alone.result[key]);
    expect(result.agents).toMatchObject(['ahead', 'behind', 'true'].map((name) => ({ name, workers: 1, lost: false })));
    for (const [index, offsetMs] of [100, -100, 0].entries()) {
      const { wallClockOffset, clockError } = result.agents[index];
      // Wall clocks are read in whole milliseconds.
      expect(Math.abs(wallClockOffset - offsetMs)).toBeLessThanOrEqual(clockError + 2);
      expect(result.generator.clockError).toBeGreaterThanOrEqual(clockError);
    }
    expect(alone.result.agents).toEqual([]);
    expect(resultSchema.parse({ ...alone.result, agents: undefined }).agents).toEqual([]);
    for (const agent of agents) expect((await agent.finished).code).toBe(0);
  });

  it('is inconclusive, and blames no target, when an agent is killed', async (context) => {
    const { expect } = context;
    const { server, url, on } = await setUp(context);
    const doomed = startAgent(context, url, ['--name', 'doomed']);
    startAgent(context, url, ['--name', 'spared']);
    const run = startRun(server.scenario({ duration: '5s' }), on(2));
    await vi.waitFor(() => expect(server.clients.size).toBe(20), WAIT);
    doomed.child.kill('SIGKILL');
    const { code, result, output } = await run.finished;
    expect(code, output).toBe(3);
    expect(result.reasons.join()).toContain('agent doomed: it is no longer connected');
    expect([result.deliveries.lost, result.agents.map(({ lost }) => lost)]).toEqual([0, [true, false]]);
  });

  it('takes the viewers away when the controller is killed, and then serves the next', async (context) => {
    const { expect } = context;
    const { server, url, on } = await setUp(context);
    const agent = startAgent(context, url);
    const run = startRun(server.scenario({ duration: '5m' }), on(1));
    await vi.waitFor(() => expect(server.clients.size).toBe(20), WAIT);
    run.child.kill('SIGKILL');
    await agent.waitFor(/Stopped all workers: the line to the controller broke/);
    await vi.waitFor(() => expect(server.clients.size).toBe(0), WAIT);
    const { code, output } = await runCli(server.scenario(), on(1));
    expect(code, output).toBe(0);
  });

  it("runs a scenario's code only with --allow-code, and brings back what it prints, less its secrets", async (context) => {
    const { expect } = context;
    const { server, url, on } = await setUp(context);
    const file = join(scratchDir(), 'scenario.ts');
    const faults = [{ at: '1s', run: ['echo', 'saw made-for-3'] }];
    writeFileSync(
      file,
      `import { defineScenario } from 'grandstand';
      const base = ${JSON.stringify(server.scenario({ target: { headers: { t: '{{token}}' } }, faults }))};
      const tokens = (viewer: number) => (console.log('a token on ' + process.env.PLACE), 'made-for-' + viewer);
      export default defineScenario({ ...base, target: { ...base.target, tokens } });`,
    );
    const wary = startAgent(context, url, ['--once', '--name', 'wary']);
    const refused = await runCli(file, on(1));
    expect([refused.code, refused.output]).toEqual([4, expect.stringMatching(/Agent wary refuses: .*--allow-code/)]);
    wary.child.kill('SIGTERM');
    expect(await wary.finished).toEqual({ code: 0, output: expect.not.stringContaining('Serving') });

    startAgent(context, url, ['--allow-code'], { PLACE: 'the agent' });
    const { code, output, outDir } = await runCli(file, on(1));
    expect(code, output).toBe(0);
    expect(readFileSync(join(outDir, 'logs', 'worker-1.log'), 'utf8')).toMatch(/a token on \$\{PLACE\}/);
    expect(readFileSync(join(outDir, 'logs', 'faults.log'), 'utf8')).toContain('saw [hidden]');
  });

  it('gives up on agents that do not come, and refuses flags that do not go together', async (context) => {
    const { server, on } = await setUp(context);
    for (const [args, code, words] of [
      [[...on(2), '--agents-wait', '100ms'], 4, '0 of 2 agents are free'],
      [['--agents', '2'], 2, '--agents needs --nats'],
    ]) {
      context
        .expect(await runCli(server.scenario(), args))
        .toMatchObject({ code, output: context.expect.stringContaining(words) });
    }
  });
});
