import { connect } from '@nats-io/transport-node';
import { describe, it } from 'vitest';
import { VERSION } from '../package-root.ts';
import { startAgent, startControlNats } from './agents.fixture.ts';
import { reserveAgents } from './reserve-agents.ts';

describe.concurrent('an agent with --wait', () => {
  const gaveUp = (context) => ({ code: 4, output: context.expect.stringContaining('No run came in') });

  it('gives up when no controller comes', async (context) => {
    const { url } = await startControlNats(context);
    context.expect(await startAgent(context, url, ['--wait', '100ms']).finished).toEqual(gaveUp(context));
  });

  it('gives up when its controller goes before sending a plan', async (context) => {
    const { url } = await startControlNats(context);
    const nats = await connect({ servers: url, reconnect: false });
    const agent = startAgent(context, url, ['--once', '--wait', '5s']);
    await reserveAgents(nats, { agents: 1, version: VERSION, waitMs: 60_000 });
    await nats.close();
    context.expect(await agent.finished).toEqual(gaveUp(context));
  });

  it('gives up while NATS is away', async (context) => {
    const { url, kill } = await startControlNats(context);
    const agent = startAgent(context, url, ['--once', '--wait', '2s']);
    await agent.waitFor(/Waiting for a run/);
    kill();
    context.expect(await agent.finished).toEqual(gaveUp(context));
  });
});
