import { expect, it } from 'vitest';
import { Tally } from '../loadgen/tally/tally.ts';
import { Totals } from '../loadgen/tally/totals.ts';
import { stateDoubt } from './doubts.ts';
import { judge } from './verdict.ts';

/** A run of groups `a` and `b`, in which `a` had these deliveries. */
function measured({ ageMs = 50, lagMs = 0, samples = 1000, counts = {}, generator = {}, ...more } = {}) {
  const totals = new Totals({
    plan: { durationMs: 1000, groups: [{ name: 'a' }, { name: 'b' }] },
    gatewayNames: ['127.0.0.1:80'],
    windows: {},
    hasFaults: false,
    can: { sequences: true, publishes: true, gaps: false, slowDrops: false, silences: false },
  });
  const tally = new Tally();
  if (samples > 0) tally.byViewer(() => 0).delivery(0, 'delivered', undefined, 0, ageMs, lagMs, samples);
  tally.at(0).sample('lag', lagMs, 0, 1);
  for (const [counter, weight] of Object.entries(counts)) tally.at(0, 1).count(counter, weight);
  totals.add(tally.take());
  return {
    ...totals.tallied(),
    faults: [],
    failoverTime: null,
    recoveryTime: null,
    system: { foldDivergences: null, logMismatches: null, crashes: null },
    generator: { lag: totals.all.latency('lag'), saturated: false, clockError: 0, problems: [], ...generator },
    ...more,
  };
}

const P99 = 'deliveryAge.p99 < 100ms';
const unhealed = { name: 'kill', error: null, endedAt: 1, recovered: false };

it.each([
  ['a budget that holds', 'pass', {}, [P99]],
  ['lag, which can only have added to an age that holds', 'pass', { ageMs: 99, lagMs: 90 }, [P99]],
  ['a miss by more than the lag', 'fail', { ageMs: 150, lagMs: 40 }, [P99]],
  ['a miss that the lag could explain', 'inconclusive', { ageMs: 150, lagMs: 60 }, [P99]],
  ['a margin smaller than the clock error', 'inconclusive', { ageMs: 90, generator: { clockError: 20 } }, [P99]],
  ['a lower bound that only the lag meets', 'inconclusive', { ageMs: 150, lagMs: 60 }, ['deliveryAge.max > 100ms']],
  ['99 samples for a p99', 'inconclusive', { samples: 99 }, [P99]],
  ['too few samples, but a clear miss', 'fail', { samples: 5, ageMs: 900 }, [P99]],
  ['no deliveries at all', 'inconclusive', { samples: 0 }, []],
  ['a tag that never came', 'inconclusive', {}, ['tags.wicket.deliveryAge.max < 2s']],
  ['a figure that this target cannot give', 'inconclusive', {}, ['slowDrops == 0']],
  ['no loss in a group that was owed nothing', 'inconclusive', {}, ['groups.b.deliveries.lost == 0']],
  ['a gateway whose name has dots', 'fail', {}, ['gateways.127.0.0.1:80.deliveryAge.p99 < 1ms']],
  ['a loss, with no budget on it', 'fail', { counts: { lost: 1 } }, []],
  ['a loss within its own budget', 'pass', { counts: { lost: 1 } }, ['deliveries.lost <= 1']],
  ["a loss in one group, with another's budget", 'fail', { counts: { lost: 1 } }, ['groups.a.deliveries.lost <= 1']],
  [
    'a loss whose own budget is not in force',
    'fail',
    { counts: { lost: 1 } },
    ['deliveries.lost <= 1 when chatter > 0'],
  ],
  ["a disconnect within its group's budget", 'pass', { counts: { disconnects: 1 } }, ['groups.b.disconnects <= 1']],
  ['a refused publish', 'fail', { counts: { 'event:refused': 1 } }, []],
  ['a saturated generator', 'inconclusive', { generator: { saturated: true } }, [P99]],
  [
    'a disconnect while the generator was frozen',
    'inconclusive',
    { counts: { disconnects: 1 }, generator: { saturated: true } },
    [],
  ],
  [
    'a duplicate while the generator was frozen',
    'fail',
    { counts: { duplicated: 1 }, generator: { saturated: true } },
    [],
  ],
  ['a real loss beside a dead worker', 'fail', { counts: { lost: 1 }, generator: { problems: ['dead'] } }, []],
  [
    'too few joins because of a dead worker',
    'inconclusive',
    { generator: { problems: ['dead'] } },
    ['viewers.joined >= 5'],
  ],
  ['a low hit rate', 'fail', { snapshots: { hitRate: 0.98 } }, ['snapshots.hitRate >= 99%']],
  [
    'a low hit rate with fewer viewers to share each fetch',
    'inconclusive',
    { snapshots: { hitRate: 0.98 }, generator: { problems: ['dead'] } },
    ['snapshots.hitRate >= 99%'],
  ],
  ['a fault that could not be applied', 'inconclusive', { faults: [{ name: 'x', error: 'could not be applied' }] }, []],
  [
    'a recovery that the run did not see',
    'inconclusive',
    { faults: [unhealed], recoveryTime: 2000 },
    ['recoveryTime < 5s'],
  ],
  [
    'no outage from a fault that was not applied',
    'inconclusive',
    { faults: [{ name: 'x', error: 'failed' }] },
    ['deliveryAge.max > 3s'],
  ],
  ['a recovery that is late already', 'fail', { faults: [unhealed], recoveryTime: 9000 }, ['recoveryTime < 5s']],
])('judges %s as %s', (_name, verdict, run, budgets) => {
  const judgement = judge(measured(run), budgets);
  expect(judgement.verdict).toBe(verdict);
  expect(judgement.reasons.length > 0).toBe(verdict !== 'pass');
});

it('lists what it did not check', () => {
  const { notChecked, budgets } = judge(measured(), ['snapshots.hitRate >= 99% when snapshots.requests >= 10k']);
  const unchecked = budgets.filter(({ verdict }) => verdict === null).map(({ rule }) => rule);
  expect(notChecked.map((text) => text.split(': ')[0])).toEqual([...unchecked, 'Delivery to the group "b"']);
  expect(unchecked.map((rule) => rule.split(' ')[0])).toEqual(
    expect.arrayContaining(['snapshots.hitRate', 'wrongState', 'undisturbed.resyncs.gap']),
  );
});

it('gives each doubt its kind, and keeps failures out of them', () => {
  const lost = stateDoubt({ kind: 'workerLost', worker: 0, how: 'it got SIGKILL' });
  const generator = { saturated: true, problems: [lost.text, 'A sentence from an older result.'] };
  const run = measured({ samples: 99, counts: { duplicated: 1 }, generator, faults: [unhealed] });
  const { verdict, reasons, doubts } = judge(run, [P99], [lost]);
  expect(verdict).toBe('fail');
  expect([...new Set(doubts.map(({ kind }) => kind))]).toEqual([
    'workerLost',
    'unclassified',
    'generatorSaturated',
    'faultUnrecovered',
    'budgetUnsure',
  ]);
  expect(reasons).toEqual([expect.stringContaining('duplicated'), ...doubts.map(({ text }) => text)]);
});

it('drops the doubts of budgets that are no longer in force when it judges again', () => {
  const run = measured({ samples: 99 });
  const { doubts } = judge(run, [P99]);
  expect(doubts).toMatchObject([{ kind: 'budgetUnsure' }]);
  expect(judge(run, [], doubts)).toMatchObject({ verdict: 'pass', doubts: [] });
});
