import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UsageError } from '../../contract/errors.ts';
import { eventsOf, request, score } from './balls.fixture.ts';
import type { Ball } from './events.ts';
import { match } from './workload.ts';

const cuesOf = (cues: Record<number, string>) => new Map(Object.entries(cues).map(([at, cue]) => [Number(at), cue]));

test('a seed and a topic decide the match', async () => {
  expect(await eventsOf()).toEqual(await eventsOf());
  expect(await eventsOf({ seed: 2 })).not.toEqual(await eventsOf());
  expect(await eventsOf({ topic: 'other' })).not.toEqual(await eventsOf());
});

test('never runs out, keeps to the rules, and keeps its snapshot small', async () => {
  const events = await eventsOf({ count: 20_000 });
  expect(events).toHaveLength(20_000);
  expect(JSON.stringify(score(events)).length).toBeLessThan(60_000);
});

test('a ball is 200 to 280 bytes on the wire, on average', async () => {
  const sizes = (await eventsOf()).map(
    (data) => JSON.stringify({ type: 'event', topic: 'topic-1', sequence: 50, sentAt: 1.7e12, data }).length,
  );
  const mean = sizes.reduce((sum, size) => sum + size) / sizes.length;
  expect(mean).toBeGreaterThan(200);
  expect(mean).toBeLessThan(280);
});

test('with cues, wickets and reversals come exactly there, and the rules accept every ball', async () => {
  const wishes = fc.array(fc.constantFrom('', '', '', 'wicket', 'wicket', 'reversal'), { maxLength: 150, size: 'max' });
  const property = fc.asyncProperty(fc.nat(), wishes, async (seed, wished) => {
    const cues = new Map<number, string>();
    let standing = 0;
    for (const [index, cue] of ['wicket', ...wished].entries()) {
      if (!cue || (cue === 'reversal' && standing === 0)) continue;
      cues.set(index, cue);
      standing += cue === 'wicket' ? 1 : -1;
    }
    const items = await match.traffic(request({ seed, count: 200, cues }));
    expect(items.map((item) => item.tag)).toEqual(
      items.map((_, at) => cues.get(at)?.replace('reversal', 'correction')),
    );
    const { innings } = score(items.map((item) => item.data));
    expect(innings.reduce((sum, each) => sum + each.wickets, 0)).toBe(standing);
  });
  await fc.assert(property, { seed: 13, numRuns: 60 });
});

test('a reprieved batter comes back to the crease', async () => {
  const events = (await eventsOf({ cues: cuesOf({ 3: 'wicket', 6: 'reversal' }) })) as Ball[];
  const atCrease = (at: number) => [events[at]!.batter, events[at]!.nonStriker].sort();
  expect(atCrease(5)).not.toContain(events[3]!.batter);
  expect(atCrease(7)).toEqual(atCrease(3));
});

test.each<[Record<number, string>, string | undefined, string]>([
  [{ 1: 'six' }, undefined, 'no event "six"'],
  [{ 1: 'reversal', 2: 'wicket' }, undefined, 'earlier wicket'],
  [{ 1: 'wicket', 2: 'reversal', 3: 'reversal' }, undefined, 'earlier wicket'],
  [{ 100: 'wicket' }, undefined, 'the run has 100 events'],
  [{ 1: 'wicket' }, '/final.json', 'cannot be used with publish.match'],
])('refuses the cues %j with the file %s', async (cues, file, cause) => {
  const refused = eventsOf({ cues: cuesOf(cues) }, file);
  await expect(refused).rejects.toThrow(UsageError);
  await expect(refused).rejects.toThrow(cause);
});
