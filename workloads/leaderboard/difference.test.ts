import { expect, test } from 'vitest';
import { firstDifference } from './difference.ts';

const at = (player, score) => ({ player, score, second: 1 });
const run = (player, score, sentAt) => ({ kind: 'run', ...at(player, score), runId: `r${sentAt}`, week: null, sentAt });
const facts = [run('ann', 9, 1), run('bo', 5, 2), run('ann', 3, 4)];
const told = (found, right, more = []) =>
  firstDifference({ board: 'b', found, right }, [...facts, ...more], (ms) => `${ms} ms`);

test('a best score that was overwritten is told of its player, and not of the one who moved up', () => {
  expect(told([at('bo', 5), at('ann', 3)], [at('ann', 9), at('bo', 5)])).toBe(
    'rank 1 of b has bo with 5, and should have ann with 9. ann is shown with 3 (sent at 4 ms) and should have 9 (sent at 1 ms)',
  );
});

test('a banned player on a board is told with the time of the ban', () => {
  expect(told([at('ann', 9), at('bo', 5)], [at('bo', 5)], [{ kind: 'ban', player: 'ann', sentAt: 7 }])).toContain(
    'ann is shown with 9 (sent at 1 ms) and was banned at 7 ms',
  );
});
