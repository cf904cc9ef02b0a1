import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROTOCOL_NAMES } from '../../loadgen/protocols/catalog.ts';
import { scratchDir, startCli } from '../../runner/end-to-end/cli.fixture.ts';
import { loadScenario } from '../scenarios.ts';

async function init(args: string[], cwd = scratchDir()) {
  return { ...(await startCli(['init', ...args], { cwd }).finished), file: join(cwd, 'grandstand.yaml') };
}

test.concurrent.each(PROTOCOL_NAMES)('the %s starter is valid, and is on loopback', async (protocol) => {
  const { code, output, file } = await init(['--protocol', protocol]);
  expect(code).toBe(0);
  expect(output).toMatch(/grandstand probe grandstand.yaml.*grandstand run grandstand.yaml/s);
  expect((await loadScenario(file)).scenario).toMatchObject({
    target: { protocol, url: [expect.stringContaining('//127.0.0.1:')] },
    publish: { url: expect.stringContaining('//127.0.0.1:') },
  });

  const text = readFileSync(file, 'utf8');
  expect(existsSync(new URL(/\$schema=(.+)/.exec(text)![1]!))).toBe(true);
  writeFileSync(file, text.replace(/^ {2}# (?=\w+: [{['\du])/gm, '  ').replace(/\$\{\w+\}/g, 'secret'));
  expect((await loadScenario(file)).scenario.target, 'with its optional lines').toMatchObject({ maxSilence: 10_000 });
});

test('a URL gives the protocol and where to publish', async () => {
  const url = 'https://localhost:8443/feed?room={{topic}}';
  const { file } = await init(['--url', url]);
  expect((await loadScenario(file)).scenario).toMatchObject({
    target: { protocol: 'sse', url: [url] },
    publish: { url: 'https://localhost:8443/publish' },
  });
});

test('a file that is there is left as it is', async () => {
  const cwd = scratchDir();
  writeFileSync(join(cwd, 'grandstand.yaml'), 'mine');
  const { code, output, file } = await init([], cwd);
  expect([code, readFileSync(file, 'utf8')]).toEqual([2, 'mine']);
  expect(output).toContain('is there already');
});

test.concurrent.each([
  [['--protocol', 'websockets'], /did you mean "?websocket/],
  [['--protocol', 'mqtt', '--url', 'http://127.0.0.1:1'], /target\.url/],
  [['feed.json'], /must end in \.yaml/],
])('%j is refused and writes nothing', async (args, message) => {
  const { code, output, file } = await init(args);
  expect(output).toMatch(message);
  expect([code, existsSync(file)]).toEqual([2, false]);
});
