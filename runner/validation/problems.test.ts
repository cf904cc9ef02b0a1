import { describe, expect, test } from 'vitest';
import { stackScenarioSchema } from '../../stack/scenario/stack-scenario.ts';
import { stackKind } from '../../stack/stack-kind.ts';
import { ownKind } from '../targets/own-kind.ts';
import { ownScenarioSchema } from '../targets/own-scenario.ts';

type Changes = Record<string, unknown>;

const COMMON = { name: 's', duration: '30s', viewers: [{ name: 'a', count: 10 }] };
const STACK = { ...COMMON, target: { stack: 'match' } };
const OWN = {
  ...COMMON,
  target: { protocol: 'websocket', url: 'ws://127.0.0.1/live', fields: { sequence: 'seq', sentAt: 'ts' } },
  publish: { url: 'http://127.0.0.1/publish' },
};

/** The paths of the problems that follow from setting each dotted path. */
function pathsAfter(base: typeof OWN | typeof STACK, changes: Changes) {
  const input: Changes = structuredClone(base);
  for (const [path, value] of Object.entries(changes)) {
    const keys = path.split('.');
    let owner = input;
    for (const key of keys.slice(0, -1)) {
      owner[key] ??= {};
      owner = owner[key] as Changes;
    }
    owner[keys.at(-1)!] = value;
  }
  const scenario = (base === OWN ? ownScenarioSchema : stackScenarioSchema).parse(input);
  return (base === OWN ? ownKind : stackKind)
    .problems(scenario, (path) => path.join('.') in changes)
    .map(({ path }) => path.join('.'));
}

const snapshot = { url: 'http://127.0.0.1/state', sequence: 'n' };
const nats = { 'target.protocol': 'nats', 'target.url': 'nats://127.0.0.1', 'publish.url': 'nats://127.0.0.1' };
const mqtt = { 'target.protocol': 'mqtt', 'target.url': 'mqtt://127.0.0.1' };
const fault = (parts: object) => ({ faults: [{ at: '1s', for: '1s', ...parts }] });

describe('a target of your own', () => {
  test.each<Changes>([
    {},
    { publish: undefined, 'target.maxSilence': '5s' },
    { 'target.fields.sentAt': undefined },
    { 'publish.body': '{}', 'publish.ack': { sequence: 'id' } },
    { ...nats, 'topics.count': 5, 'target.auth': { token: 't' } },
    { ...mqtt, 'target.url': 'ws://127.0.0.1', 'target.headers': { a: 'b' } },
    { 'target.protocol': () => {}, 'target.url': 'tcp://127.0.0.1:1', 'target.qos': 1 },
    { 'target.protocol': 'sse', 'target.url': 'http://127.0.0.1', 'target.fields.sequence': '@id' },
    { 'target.snapshot': { ...snapshot, url: 'http://127.0.0.1/{{topic}}?from={{atLeast}}' } },
    { 'publish.body': '{"a":{"b":{{sequence}}}}', ...fault({ run: ['docker', 'ps', '{{.ID}}', '{{runId}}'] }) },
  ])('passes with %o', (changes) => {
    expect(pathsAfter(OWN, changes)).toEqual([]);
  });

  test.each<[string, Changes]>([
    ['target.maxSilence', { publish: undefined }],
    ['target.fields.sentAt', { 'target.fields': {} }],
    ['target.snapshot', { 'target.fields.sequence': undefined, 'target.snapshot': snapshot }],
    ['target.fields.sequence', { 'target.fields.sequence': '@id' }],
    ['publish.body', { 'publish.body': '{"ts":{{sentAt}}}' }],
    ['publish.body', { 'publish.body': '{}', 'target.fields.sequence': undefined }],
    ['publish.size', { 'publish.size': '2MB', 'publish.body': '{{sequence}}{{padding}}' }],
    ['target.state', { 'target.state': { apply: () => 0, initial: 0 } }],
    ['httpLoad', { httpLoad: { for: '1s' } }],
    ['target.url', { 'target.url': 'http://127.0.0.1' }],
    ['target.url', { 'target.url': 'ws://127.0.0.1:99999' }],
    ['target.url.1', { 'target.url': ['ws://127.0.0.1', '127.0.0.1'] }],
    ['target.url', { 'target.url': 'ws://127.0.0.1/{{atLeast}}' }],
    ['target.url', { 'target.url': 'ws://127.0.0.1/{{token}}' }],
    ['target.url', { 'topics.count': 2, 'publish.url': 'http://127.0.0.1/{{topic}}' }],
    ['publish.url', { 'topics.count': 2, 'target.subscribe': '{{topic}}' }],
    ['publish.url', { 'publish.protocol': 'mqtt' }],
    ['topics.name', { ...nats, topics: { count: 2, name: 'one' } }],
    ['target.tokens', { 'target.tokens': 'tokens.txt' }],
    ['target.resume', { 'target.resume': true }],
    ['target.headers', { ...nats, 'target.headers': { a: 'b' } }],
    ['target.auth.jwt', { ...nats, 'target.auth': { jwt: 'x' } }],
    ['target.auth.clientId', { ...mqtt, 'target.auth': { clientId: 'me' } }],
    ['target.tls', { 'target.tls': { ca: 'ca.pem' } }],
    ['publish.subject', { 'publish.subject': 'news' }],
    ['target.headers.a', { 'target.headers': { a: 'b\r\nc: d' } }],
    ['target.headers', { 'target.headers': { a: 'b'.repeat(16_000) } }],
    ['viewers.0.after', { 'viewers.0.after': 'wicket' }],
    ['viewers.0.after', { 'viewers.0.after': 'gaol', 'publish.cues': [{ at: '1s', event: 'goal' }] }],
    ['budgets.0', { budgets: ['tags.goal.deliveryAge.p99 < 1s'] }],
    ['budgets.0', { budgets: ['tags.goal.deliveryAge.floor.p99 < 1s'] }],
    ['publish.body', { 'publish.body': '{"seq":{{sequence}},"ts":{{sentAt}},"kind":"{{tag}}"}' }],
    [
      'publish.cues',
      { 'publish.until': '2s', 'publish.rate': '1/s', 'publish.cues': Array(2).fill({ at: '1s', event: 'goal' }) },
    ],
    ['faults.0.kill', fault({ kill: 'gateway' })],
    ['budgets.0', { budgets: ['system.crashes == 0'] }],
  ])('has a problem at %s (%#)', (path, changes) => {
    expect(pathsAfter(OWN, changes)).toEqual([path]);
  });
});

describe('the bundled stack', () => {
  test.each<Changes>([
    { 'viewers.0.over': '30s', httpLoad: { for: '30s' } },
    { ...fault({ kill: 'gateway', which: 2 }), 'target.gateways': 2, budgets: ['windows.during.slowDrops == 0'] },
    { chaos: { faults: 2, from: '1s', until: '9s' }, budgets: ['faults.1.recoveryTime < 5s'] },
    fault({ reset: 'upstream', for: 0 }),
  ])('passes with %o', (changes) => {
    expect(pathsAfter(STACK, changes)).toEqual([]);
  });

  test.each<[string, Changes]>([
    ['viewers.1.name', { 'viewers.1': { name: 'a', count: 1 } }],
    ['viewers.0.at', { 'viewers.0.at': '30s' }],
    ['viewers.0.churn', { 'viewers.0.stay': '1s', 'viewers.0.churn': '1s' }],
    ['viewers.0.link.stall.for', { 'viewers.0.link.stall': { at: '20s', for: '11s' } }],
    ['viewers.0.link.flap.for', { 'viewers.0.link.flap': { every: '1s', for: '1s' } }],
    ['publish.until', { publish: { at: '5s', until: '5s' } }],
    ['publish.cues.0.at', { publish: { at: '5s', cues: [{ at: '1s', event: 'wicket' }] } }],
    ['publish.size', { 'publish.size': '256KB' }],
    ['topics.name', { 'topics.name': 'a.b' }],
    ['topics.count', { 'topics.count': '2M' }],
    ['windows.late.until', { 'windows.late': { until: '31s' } }],
    ['windows.during', { 'windows.during': {} }],
    ['faults.0', fault({})],
    ['faults.0.pause', fault({ kill: 'engine', pause: 'engine' })],
    ['faults.0.for', fault({ kill: 'engine', for: 0 })],
    ['faults.0.for', fault({ kill: 'engine', for: '30s' })],
    ['faults.0.drop', fault({ drop: '0%' })],
    ['faults.0.undo', fault({ kill: 'engine', undo: ['a'] })],
    ['faults.0.which', fault({ kill: 'nats', which: 2 })],
    ['faults.0.which', fault({ delay: '1s', which: 2 })],
    ['budgets.0', { budgets: ['windows.during.slowDrops == 0'] }],
    ['budgets.0', { budgets: ['slowDrops == 0 when groups.b.slowDrops == 0'] }],
    ['budgets.0', { budgets: ['faults.1.recoveryTime < 1s'], ...fault({ kill: 'engine' }) }],
  ])('has a problem at %s (%#)', (path, changes) => {
    expect(pathsAfter(STACK, changes)).toEqual([path]);
  });
});
