import { createServer, type RequestListener } from 'node:http';
import { expect, test } from 'vitest';
import { listen } from '../protocols/servers.fixture.ts';
import { call, download, getText } from './call.ts';

const serve = async (handler: RequestListener) => `http://${await listen(createServer(handler))}`;
const timeoutMs = 60_000;

test('a reply that is cut short keeps its status, and is no success', async () => {
  const url = await serve((_, response) => {
    response.writeHead(200, { 'content-length': 9 }).write('half', () => response.destroy());
  });
  expect(await call(url, { timeoutMs })).toMatchObject({ status: 200, failure: 'ECONNRESET' });
  await expect(getText(url, { timeoutMs })).rejects.toThrow('ECONNRESET');
});

test('the time limit and the size limit hold to the last byte', async () => {
  const url = await serve((_, response) => response.write('endless'));
  await expect(getText(url, { timeoutMs: 200 })).rejects.toThrow('no answer in time');
  await expect(getText(url, { timeoutMs, maxBytes: 3 })).rejects.toThrow('larger than');
});

test('only a download follows redirects, and not for ever', async () => {
  const url = await serve((request, response) => {
    if (request.url === '/file') response.end('bytes');
    else response.writeHead(302, { location: request.url === '/loop' ? '/loop' : '/file' }).end();
  });
  expect(String(await download(url, timeoutMs))).toBe('bytes');
  await expect(download(`${url}/loop`, timeoutMs)).rejects.toThrow('answered 302');
  await expect(getText(url, { timeoutMs })).rejects.toThrow('HTTP 302');
});
