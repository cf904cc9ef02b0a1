import { type TestContext, test } from 'vitest';
import { PUSHER_APP, STAND_INS, startStandIn } from '../../loadgen/protocols/stand-ins.fixture.ts';
import { runCli } from './cli.fixture.ts';

const VIEWERS = 4;
const DROPPED = 11;

async function run(protocol: string, { onTestFinished }: TestContext) {
  const { address } = await startStandIn(protocol, onTestFinished, DROPPED);
  const { target, channel } = STAND_INS[protocol];
  const { appId, ...auth } = PUSHER_APP;
  const subject = channel('{{topic}}');
  const publisher =
    protocol === 'pusher'
      ? { protocol, url: `http://${address}/apps/${appId}/events`, auth, subject, eventName: 'score' }
      : { url: `http://${address}/publish/${subject}` };
  return runCli({
    duration: '3s',
    drain: '1s',
    generator: { workers: 1, maxLag: '30s' },
    topics: { count: 2, name: 'match-{{index}}' },
    target: { protocol, fields: { sequence: 'seq', sentAt: 'ts' }, ...target(address) },
    publish: { ...publisher, rate: '4/s', body: '{"topic":"{{topic}}","seq":{{sequence}},"ts":{{sentAt}}}' },
    viewers: [{ name: 'fans', count: VIEWERS, over: '0s', topics: 2 }],
  });
}

test.concurrent.for(Object.keys(STAND_INS))(
  '%s fails for the one dropped event of each topic alone',
  async (protocol, context) => {
    const { code, output, result } = await run(protocol, context);
    const failed = result.budgets.filter(({ verdict }) => verdict === 'fail');
    context.expect(code, output).toBe(1);
    context.expect(failed, output).toHaveLength(1);
    context.expect(result.deliveries.lost).toBe(2 * VIEWERS);
    context.expect(result.deliveries.delivered).toBeGreaterThan(0);
  },
);
