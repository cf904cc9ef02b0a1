import { expect, test } from 'vitest';
import { load, OWN, refusal, STACK } from './scenario-file.fixture.ts';

const TWO = `${STACK}  - { name: burst, count: 300, at: 20s, over: 10s }\n`;

test('--viewers, --duration and --seed change what runs and what is shown alike', async () => {
  const { scenario, shown } = await load(TWO, { viewers: '1k', duration: '15s', seed: '0' });
  expect(scenario).toMatchObject({
    seed: 0,
    duration: 15_000,
    viewers: [
      { count: 250, over: 5000 },
      { count: 750, at: 10_000, over: 5000 },
    ],
  });
  expect(shown).toEqual(scenario);
});

test('--set takes a group by name or index, reads YAML, adds to a list and removes', async () => {
  const set = [
    'viewers.burst.count=10,000',
    'viewers[0].reconnect=false',
    'viewers.0.over=',
    'publish.rate=5/s',
    'budgets.0=deliveryAge.p99 <= 1s',
    'faults=[{ at: 1s, kill: engine, for: 2s }]',
  ];
  expect((await load(TWO, { set })).scenario).toMatchObject({
    viewers: [{ reconnect: false, over: 0 }, { count: 10_000 }],
    publish: { rate: 5 },
    budgets: ['deliveryAge.p99 <= 1s'],
    faults: [{ kill: 'engine', for: 2000 }],
  });
});

test('--set changes one use of an alias and not the others', async () => {
  const text = `${STACK}  - { name: a, count: 1, link: &l { latency: 1s } }\n  - { name: b, count: 1, link: *l }\n`;
  const { scenario } = await load(text, { set: ['viewers.a.link.latency=2s'] });
  expect(scenario.viewers.map((group) => group.link?.latency)).toEqual([undefined, 2000, 1000]);
});

test('each wrong flag is named', async () => {
  const set = ['viewers.brust.count=1', 'publsh.rate=1/s', 'drain=5', 'seed', 'viewers.7.count=1'];
  expect(await refusal(TWO, { set, viewers: '1', duration: '15', seed: '1.5' })).toEqual([
    '--set viewers.brust.count: no group is named "brust": did you mean "burst"?',
    '--set: needs path=value, such as --set publish.rate=5/s',
    '--set viewers.7.count: viewers is a list of 2: give an index from 0 to 2',
    '--duration: the time 15 has no unit: write 15s or 15ms',
    '--seed: must be a whole number',
    '--set publsh.rate: publsh: unknown key: did you mean "publish"?',
    '--set drain: the time 5 has no unit: write 5s or 5ms',
    '--viewers: the scenario has 2 groups, and each needs a viewer',
  ]);
});

test('a fault that no longer fits a shorter run is reported against --duration', async () => {
  expect(await refusal(`${OWN}faults: [{ at: 15s, for: 10s, run: [a] }]`, { duration: '12s' })).toEqual([
    expect.stringMatching(
      /^--duration: faults\.0\.for: lasts from 6 s until 16 s, but the run ends at 12 s.*never scaled/,
    ),
  ]);
});

test('the flags are held to the limits', async () => {
  expect(await refusal(STACK, { viewers: '101M', duration: '8d' })).toEqual([
    '--duration: duration: the limit is 7 days',
    '--viewers: viewers: the limit is 100,000,000 viewers in all',
  ]);
});
