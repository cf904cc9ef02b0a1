import { expect, test } from 'vitest';
import { headerLines, requestHead } from './request-head.ts';

test('takes the host, and Basic credentials, from the URL', () => {
  expect(requestHead(new URL('ws://me:p%40ss%@127.0.0.1:81/live?a=1#x'), 'A: b\r\n')).toBe(
    `GET /live?a=1 HTTP/1.1\r\nHost: 127.0.0.1:81\r\nAuthorization: Basic ${btoa('me:p@ss%')}\r\nA: b\r\n\r\n`,
  );
});

test("prefers the scenario's own Host and Authorization", () => {
  const lines = headerLines({ host: 'edge', authorization: 'Bearer t' });
  expect(requestHead(new URL('http://me:pw@127.0.0.1'), lines)).toBe(`GET / HTTP/1.1\r\n${lines}\r\n`);
});

test('keeps a value with a line break on its own line', () => {
  expect(headerLines({ A: 'b\r\nC: d' })).toBe('A: b C: d\r\n');
});
