import { expect, it } from 'vitest';
import { stackKind } from '../../stack/stack-kind.ts';
import { describeMachine } from '../machine/machine.ts';
import { ownKind } from '../targets/own-kind.ts';
import type { TargetKind } from '../targets/target.ts';
import { requireFit, requireReach } from './suitability.ts';

const read = (kind: TargetKind, target: object) => ({
  kind,
  scenario: kind
    .schemaFor(target)
    .parse({ name: 'a', duration: '9s', target, viewers: [{ name: 'all', count: 40_000 }] }),
});
const own = (host: string) =>
  read(ownKind, { protocol: 'websocket', url: `ws://${host}/{{topic}}`, fields: { sentAt: 'ts' }, maxSilence: '2s' });
const offer = (host: string, more = {}) => ({
  name: host,
  host,
  platform: 'linux',
  cores: 4,
  memoryBytes: 2e9,
  openFiles: 100_000,
  sourcePorts: 28_000,
  ...more,
});

it.for(['127.0.0.1:80', 'localhost', '[::1]:80', '127.9.9.9'])(
  'keeps agents on other hosts from dialling %s',
  (host) => {
    expect(() => requireReach(own(host), [offer('here')], 'here')).not.toThrow();
    expect(() => requireReach(own(host), [offer('here'), offer('there')], 'here')).toThrow(/loopback.*agent there/);
  },
);

it('lets them dial any other host, but not a stack that the run starts', () => {
  expect(() => requireReach(own('127.example'), [offer('there')], 'here')).not.toThrow();
  expect(() => requireReach(read(stackKind, { stack: 'match' }), [offer('there')], 'here')).toThrow('grandstand serve');
});

it("checks each agent's share against that agent, and not against the controller", () => {
  const tiny = { ...describeMachine(), memoryBytes: 1e8, openFiles: 256 };
  const check =
    (...offers) =>
    () =>
      requireFit(own('feed.example'), tiny, offers, [1, 1]);
  expect(check(offer('a'), offer('b'))).not.toThrow();
  expect(check(offer('a'), offer('b', { memoryBytes: 1e8 }))).toThrow(/does not fit agent b.*\n {2}Memory/);
  expect(check(offer('a'), offer('b', { platform: 'darwin', sourcePorts: 20_500 }))).toThrow('Source ports in all');
  expect(check(offer('a'), offer('a'))).toThrow('Source ports');
});
