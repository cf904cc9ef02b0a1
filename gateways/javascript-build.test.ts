import { expect, test, vi } from 'vitest';
import { UWEBSOCKETS_BUILD } from './uwebsockets.ts';
// All of a gateway's behaviour again, on the build that newer versions of Node fall back to.
import './gateway.test.ts';

vi.hoisted(() => vi.stubEnv('UWS_USE_FALLBACK', '1'));

test('the build is named', () => {
  expect(UWEBSOCKETS_BUILD).toMatch(/^@trufflesuite\/uws-js-unofficial \d\S+ \(JavaScript\)$/);
});
