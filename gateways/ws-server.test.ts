import { expect, test, vi } from 'vitest';
import { startTestGateway } from './gateway.fixture.ts';
// All of a gateway's behaviour again, as it is where no native uWebSockets.js loads.
import './gateway.test.ts';

vi.mock('./server-build.ts', async (original) => {
  const { chooseServerBuild } = await original();
  const { createRequire } = await import('node:module');
  const require = createRequire(import.meta.url);
  const onlyWs = (id) => require(id.startsWith('ws/') ? id : './no-such-module');
  return { chooseServerBuild: () => chooseServerBuild(Object.assign(onlyWs, { resolve: onlyWs })) };
});

test('the gateway names ws as its build', async () => {
  expect((await startTestGateway()).gateway.uWebSockets).toMatch(/^ws 8\.\d+\.\d+ \(JavaScript\)$/);
});
