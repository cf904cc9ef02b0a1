import { expect, test } from 'vitest';
import { readPushAddress } from './push-address.ts';

test.each([
  ['http://127.0.0.1:9091/', { baseUrl: 'http://127.0.0.1:9091', auth: undefined, group: undefined }],
  ['https://ci:p%2Fw@127.0.0.1/push/metrics', { baseUrl: 'https://127.0.0.1/push', auth: 'ci:p/w', group: undefined }],
  ['http://127.0.0.1/metrics/job/a%20b/x@base64/Lw', { group: { jobName: 'a b', groupings: { 'x@base64': 'Lw' } } }],
])('%s is read', (text, address) => {
  expect(readPushAddress(text)).toMatchObject(address);
});

test.each([
  '',
  'ci:hunter2@127.0.0.1:9091',
  'http://ci:12/hunter2@127.0.0.1',
  'http://127.0.0.1?token=hunter2',
  'http://127.0.0.1/metrics/job',
  'http://127.0.0.1/metrics/job/a/hunter2',
])('%j is refused, and not quoted', (text) => {
  expect(() => readPushAddress(text)).toThrow(/^--pushgateway: (?!.*hunter2)/);
});
