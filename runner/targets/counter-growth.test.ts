import { expect, test } from 'vitest';
import { CounterGrowth } from './counter-growth.ts';

test.each([
  ['leaves out what came before', 'sent', ['sent 100', 'sent 130'], 30],
  ['rides out a restart of one series', 'sent', ['sent{p="1"} 90\nsent{p="2"} 90', 'sent{p="1"} 5\nsent{p="2"} 91'], 6],
  ['counts a new series from zero', 'sent', ['', 'sent{p="1"} 4e1 1700000000000'], 40],
  ['picks by whole labels', 'sent{to="bus"}', ['', 'sent{a="} 9",to="bus"} 2\nsent{onto="bus"} 7\nsent 7'], 2],
  ['is null for a name that is never there', 'sent', ['sent_total 1', '# TYPE sent counter\nsent_total 2'], null],
])("a counter's growth %s", (_, selector, pages, total) => {
  const growth = new CounterGrowth(selector);
  for (const page of pages) growth.read(page);
  expect(growth.total).toBe(total);
});
