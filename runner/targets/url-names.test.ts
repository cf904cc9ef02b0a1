// biome-ignore-all lint/suspicious/noTemplateCurlyInString: ${NAME} is a scenario's own syntax.
import { expect, test } from 'vitest';
import { nameUrls } from './url-names.ts';

test.each([
  ['ws://feed.test:81/a', 'feed.test:81'],
  ['ws://feed.test:${PORT}/${ROOM}', 'feed.test:81'],
  ['ws://[hidden]@feed.test:81/a', 'feed.test:81'],
  ['ws://${HOST}:81/a', 'url-1'],
  ['ws://${REGION}.test:81/a', 'url-1'],
  ['${URL}', 'url-1'],
])('a URL that is shown as %s is named %s', (shown, name) => {
  expect(nameUrls(['ws://feed.test:81/a'], { url: [shown] })).toEqual([name]);
});

test('URLs of one host and port are named by their places', () => {
  const url = ['ws://a.test/1', 'ws://a.test/2', 'ws://a.test:81/'];
  expect(nameUrls(url, { url })).toEqual(['url-1', 'url-2', 'a.test:81']);
});
