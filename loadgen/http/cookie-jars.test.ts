import { expect, test } from 'vitest';
import { CookieJars } from './cookie-jars.ts';

test.each([
  [['a=1', 'b=2; Path=/', 'a=3'], 'wss://app.example.com/api/live', 'a=3; b=2'],
  [['a=1', 'b=2; Path=/'], 'https://app.example.com/apiary', 'b=2'],
  [['a=1', 'b=2; Domain=.example.com'], 'https://live.example.com/api', 'b=2'],
  [['a=1; Domain=com', 'b=2; Domain=other.com'], 'https://other.com/api', undefined],
  [['a=1; Secure', 'b=2'], 'http://app.example.com/api', 'b=2'],
  [
    ['a=1', 'a=; Max-Age=0', 'b=2; Expires=Thu, 01 Jan 1970 00:00:00 GMT', 'c=3; Max-Age=60'],
    'https://app.example.com/api',
    'c=3',
  ],
])('after %j, %s gets %s', (setCookies, url, header) => {
  const jars = new CookieJars();
  jars.keep(0, new URL('https://app.example.com/api/login'), setCookies);
  expect([jars.header(0, new URL(url)), jars.header(1, new URL(url))]).toEqual([header, undefined]);
  jars.forget(0);
  expect(jars.header(0, new URL(url))).toBeUndefined();
});
