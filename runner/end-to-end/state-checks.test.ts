import { describe } from 'vitest';
import { runCli, runWithCode } from './cli.fixture.ts';
import { test } from './fan-out-server.fixture.ts';

describe.concurrent("a viewer's picture does not pass", () => {
  test('on a snapshot that claims events which are still to be published', async ({ serve, expect }) => {
    // The run reads the first snapshot itself, before any viewer is in, to learn where to count from.
    const server = await serve({
      snapshot: (response) => response.end(JSON.stringify({ through: server.clients.size > 0 ? 5000 : 0 })),
    });
    const snapshot = { url: `http://${server.host}/`, sequence: 'through' };
    const { code, result, output } = await runCli(server.scenario({ target: { snapshot } }));
    expect(code, output).toBe(1);
    expect(result.deliveries).toMatchObject({ expected: 200, lost: 200 });
    expect(result.reasons.join()).toContain('had not been published yet');
  });

  test.for([
    ['throws', `() => { throw new Error('no such player'); }`],
    ['returns nothing', '() => {}'],
  ])('on a state function that %s', async ([, apply], { serve, expect }) => {
    // The snapshot is the truth, and goes through the same function as each viewer's state.
    const server = await serve();
    const snapshot = { url: `http://${server.host}/`, sequence: 'through' };
    const { code, result, output } = await runWithCode(
      server.scenario({ target: { snapshot } }),
      `state: { fromSnapshot: ${apply}, apply: ${apply} }`,
    );
    expect(code, output).toBe(3);
    expect(result.deliveries).toMatchObject({ expected: 200, lost: 0 });
    expect(result.reasons.join()).toContain('state');
  });
});
