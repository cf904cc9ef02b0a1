import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { StartError } from '../../contract/errors.ts';
import { Supervisor } from '../../runner/processes/supervisor.ts';
import { findNatsServer, NATS_RELEASE, officialRelease } from './nats-binary.ts';

const SYSTEM = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
const BUILD = `nats-server-v2.99.0-${SYSTEM}`;

function scratch() {
  const supervisor = new Supervisor();
  onTestFinished(() => supervisor.close());
  return supervisor.scratchDir();
}

function folderWith(version, folder = scratch()) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'nats-server'), `#!/bin/sh\necho "nats-server: v${version}"\n`, { mode: 0o755 });
  return folder;
}

/** A release page on loopback, laid out as the makers' is, with checksums that match the archive beside it. */
async function serveRelease() {
  const cwd = scratch();
  folderWith('2.99.0', join(cwd, BUILD));
  const archive = execFileSync('tar', ['-czf', '-', BUILD], { cwd });
  const sum = createHash('sha256').update(archive).digest('hex');
  const files = { '/v2.99.0/SHA256SUMS': `${sum}  ${BUILD}.tar.gz\n`, [`/v2.99.0/${BUILD}.tar.gz`]: archive };
  const server = createServer(({ url }, response) => response.writeHead(url in files ? 200 : 404).end(files[url]));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, version: 'v2.99.0', sha256: { [SYSTEM]: sum } };
}

const search = (fields) => ({ folders: [], cacheDir: join(scratch(), 'cache'), sources: [], announce() {}, ...fields });

test('takes the first on the path that is recent enough', async () => {
  const folders = [scratch(), folderWith('2.7.4'), folderWith('2.11.0-beta'), folderWith('2.9.10')];
  expect(await findNatsServer(search({ folders }))).toEqual({
    path: join(folders[2], 'nats-server'),
    version: '2.11.0-beta',
  });
});

test('runs that download at once all get a whole program, which later runs find in the cache', async () => {
  const release = await serveRelease();
  const first = search({
    sources: [officialRelease({ ...release, url: `${release.url}/gone` }), officialRelease(release)],
  });
  const expected = { path: join(first.cacheDir, 'nats-server'), version: '2.99.0' };
  expect(await Promise.all([1, 2, 3].map(() => findNatsServer(first)))).toEqual([expected, expected, expected]);
  expect(readdirSync(first.cacheDir)).toEqual(['nats-server']);
  expect(await findNatsServer({ ...first, sources: [] })).toEqual(expected);
});

test.each([
  ['does not match its checksum', NATS_RELEASE.sha256],
  ['has no checksum', {}],
])('a download that %s is not kept, and the error gives the command to run', async (reason, sha256) => {
  const attempt = search({ sources: [officialRelease({ ...(await serveRelease()), sha256 })] });
  const error = await findNatsServer(attempt).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(StartError);
  expect(error.message).toContain(reason);
  expect(error.message).toMatch(/Install it with: .* install nats-server$/);
  expect(readdirSync(attempt.cacheDir)).toEqual([]);
});
