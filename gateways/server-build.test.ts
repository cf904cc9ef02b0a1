import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { chooseServerBuild } from './server-build.ts';

const BINARY = `uws_${process.platform}_${process.arch}_${process.versions.modules}.node`;
const makers = (main) => ({ 'uWebSockets.js/package.json': '{"version":"20.55.0"}', 'uWebSockets.js/index.js': main });
const BROKEN_MAKERS = makers('throw new Error("It needs\\n\\nglibc 2.38")');
// Node resolves a name to that name plus ".js", which lets a script stand in for the binary.
const REGISTRY_BINARY = { [`@trufflesuite/uws-js-unofficial/binaries/${BINARY}.js`]: '' };

/** Chooses as it would in a folder that has these files in its node_modules. */
function chooseAmong(files) {
  const folder = mkdtempSync(join(tmpdir(), 'grandstand-build-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const always = {
    'ws/package.json': '{"version":"8.0.0"}',
    '@trufflesuite/uws-js-unofficial/package.json': '{"version":"20.30.0"}',
    '@trufflesuite/uws-js-unofficial/index.js': '',
  };
  for (const [name, text] of Object.entries({ ...always, ...files })) {
    const file = join(folder, 'node_modules', name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  return chooseServerBuild(createRequire(join(folder, 'main.js')));
}

test.each([
  ["the makers' build first", { ...makers(''), ...REGISTRY_BINARY }, 'uWebSockets.js'],
  ["the registry's binary without it", REGISTRY_BINARY, '@trufflesuite/uws-js-unofficial'],
  [
    "the registry's binary if it is broken",
    { ...BROKEN_MAKERS, ...REGISTRY_BINARY },
    '@trufflesuite/uws-js-unofficial',
  ],
])('takes %s, and has nothing to say', (_, files, name) => {
  const build = chooseAmong(files);
  expect(build.name.split(' ')).toEqual([name, expect.stringMatching(/^20\./), '(native)']);
  expect(build.notice).toBeUndefined();
});

test.each([
  ['is installed', {}, /^No native uWebSockets.js is installed for Node \d/],
  ['loads', BROKEN_MAKERS, /^The installed uWebSockets.js cannot load \(It needs glibc 2.38\)/],
])('takes ws where no native build %s, and says in one line how to get one', (_, files, why) => {
  const { name, notice } = chooseAmong(files);
  expect(name).toBe('ws 8.0.0 (JavaScript)');
  expect(notice).toMatch(why);
  expect(notice).toMatch(/^.* npm install github:uNetworking\/uWebSockets.js#v\S+$/);
});
