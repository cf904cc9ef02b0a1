import { expect, test } from 'vitest';
import { budgetRows } from './budget-rows.ts';
import { loadRows } from './load-rows.ts';
import { resultWith } from './result.fixture.ts';

test.each(['300000', '300k', '5min', '300s'])('a timed check has words and units, with a limit of %s', (limit) => {
  const result = resultWith((result) => {
    const unused = { failed: null, share: null, predicted: null };
    result.checks.rebuildMs = {
      kind: 'amount',
      description: 'Time to rebuild',
      count: 1,
      mean: 2500,
      total: 2500,
      ...unused,
    };
    result.scenario.budgets = [`checks.rebuildMs.total < ${limit}`];
  });
  expect(budgetRows(result)[0]).toMatchObject({
    name: 'Total of “Time to rebuild”',
    measured: '2.5 s',
    margin: '297.5 s to spare',
  });
  expect(loadRows(result)[0].value).toBe('mean 2.5 s of 1');
});
