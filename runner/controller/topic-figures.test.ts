import { expect, test } from 'vitest';
import { Wrongs } from '../../loadgen/ledger/wrongs.ts';
import { describeExamples } from './examples.ts';
import { TopicTotals } from './topic-figures.ts';

const plan = { topics: { count: 10_000, name: 'room-{{index}}' }, groups: [{ name: 'early' }, { name: 'late' }] };
const LACKS_A_KEY = 'defect:[0,[],["text"]]';

test('of 10,000 topics, the wronged ones and then the slowest are kept, with the counts of all workers', () => {
  const totals = new TopicTotals();
  for (const worker of [1, 2]) {
    const wrongs = new Wrongs(plan.topics.count);
    for (let topic = 0; topic < plan.topics.count; topic++) wrongs.arrived(topic, (worker * topic) / 10, 2);
    wrongs.note(0, 'lost', 6, 100, 3);
    wrongs.note(1, LACKS_A_KEY, 7, 100, 1);
    totals.add(wrongs.topicAccounts);
  }
  const { wronged, worst } = totals.toResult(plan, () => false);
  expect([wronged, worst.length]).toEqual([1, 100]);
  expect(worst.slice(0, 2)).toMatchObject([
    { name: 'room-7', expected: 10, lost: 6 },
    { name: 'room-10000', expected: 4, maxArrivedAge: 1999.8, meanArrivedAge: 1499.9 },
  ]);
  // A missing key is corruption only if some delivery had it.
  expect(totals.toResult(plan, () => true).worst[1]).toMatchObject({ name: 'room-8', corrupted: 2 });
});

test('a rare wrong is listed early, however many viewers had a common one', () => {
  const having = (counter: string, number: number) => ({
    ...{ number, cohort: 0, topic: 0, dueAtMs: 0, missed: [], failedToJoin: false },
    wrongs: { [counter]: { count: 1, fromMs: 5, untilMs: 5, topic: 0 } },
  });
  const common = Array.from({ length: 5000 }, (_, number) => having('lost', number));
  const setting = { plan, gatewayNames: ['one'], wasReturned: () => false, show: String };
  const examples = describeExamples(setting, [], [having(LACKS_A_KEY, 6000), ...common, having('reordered', 7000)]);
  expect(examples).toHaveLength(2000);
  expect(examples.slice(0, 3).map(({ viewer }) => viewer)).toEqual([0, 7000, 1]);
});
