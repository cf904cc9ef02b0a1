import { expect, test } from 'vitest';
import { loadScenario } from '../../cli/scenarios.ts';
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

const ramps = ({ scenario }) => scenario.viewers.map(({ over }) => over / 1000);

test.each([
  ['steady', {}, [6]],
  ['steady', { viewers: '500' }, [6]],
  ['steady', { viewers: '50k' }, [30]],
  ['steady', { viewers: '1M' }, [240]],
  ['wicket-burst', {}, [8, 10]],
  ['third-umpire', {}, [8, 5]],
  ['nats-outage', {}, [6, 720]],
  ['random-chaos', {}, [4, 960]],
])('%s for 20 minutes with %j has ramps of %j s', async (name, flags, seconds) => {
  expect(ramps(await loadScenario(name, { duration: '20m', ...flags }))).toEqual(seconds);
});

test('a longer run stretches a ramp that a fault falls in, and one whose viewers leave', async () => {
  const groups = '  - { name: a, count: 1, at: 4s, over: 2s }\n  - { name: b, count: 1, over: 2s, stay: 1s }\n';
  const text = `${STACK}${groups}faults: [{ at: 5s, kill: engine, for: 1s }]`;
  expect(ramps(await load(text, { duration: '300s' })).slice(1)).toEqual([20, 20]);
});

test('--viewers scales request load, unless --set gives it', async () => {
  const rates = async (set: string[]) =>
    (await loadScenario('leaderboard', { viewers: '100', set })).scenario.requests.map(({ rate }) => rate);
  expect(await rates(['requests.0.connections=9'])).toEqual([450, 0.3, 10, 2]);
  expect(await rates(['requests.runs.rate=200/s'])).toEqual([200, 3, 100, 20]);
  const httpRate = async (set: string[]) =>
    (await loadScenario('snapshot-stampede', { viewers: '10k', set })).shown.httpLoad.rate;
  expect([await httpRate([]), await httpRate(['httpLoad.rate=7/s'])]).toEqual([20_000, 7]);
});

test('--viewers keeps three devices to a listener, and leaves the topics of other workloads', async () => {
  const topics = async (name: string, viewers: string, set: string[] = []) =>
    (await loadScenario(name, { viewers, set })).scenario.topics.count;
  expect([await topics('playback', '600'), await topics('playback', '90k'), await topics('playback', '2')]).toEqual([
    200, 30_000, 1,
  ]);
  expect([await topics('playback', '600', ['topics.count=7']), await topics('leaderboard', '100')]).toEqual([7, 2]);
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
