import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Rejection } from '../../stack-api/workload.ts';
import { MAX_PLAY_NEXT } from './commands.ts';
import { design } from './design.ts';
import { lastWriteWins } from './flaws/last-write-wins.ts';
import { orderOf } from './order.ts';
import { rulesOf } from './rules.ts';
import { IDLE, nowPlaying, placeAt, REPEAT_MODES } from './state.ts';

const SEEDED = { seed: 7, numRuns: 300 };
const rules = rulesOf(design);
const small = fc.nat(30);
const kind = (name, fields = {}) => fc.record({ kind: fc.constant(name), ...fields });
const place = fc.record({
  source: fc.nat(1),
  sourceVersion: fc.nat(3),
  seed: small,
  index: small,
  track: small,
  positionMs: small,
});
const actions = fc.oneof(
  ...['play', 'pause', 'skip', 'take-over', 'edit-playlist'].map((name) => kind(name)),
  kind('play', { from: fc.record({ source: fc.nat(1), seed: small }) }),
  kind('seek', { positionMs: small }),
  kind('repeat', { mode: fc.constantFrom(...REPEAT_MODES) }),
  kind('play-next', { track: small }),
  kind('finish', { track: small }),
  kind('return', { place, played: fc.array(small) }),
  { weight: 6, arbitrary: kind('heartbeat', { versionsLate: fc.nat(2), positionMs: small }) },
);
const interleavings = fc.array(fc.record({ device: fc.nat(2), deviceClockMs: fc.nat(), action: actions }), {
  maxLength: 80,
  size: 'max',
});

/** Each input that was applied, with the states round it. */
function run(inputs, { admit, advance, fold } = rules) {
  const steps = [];
  let state = fold([]);
  for (const input of inputs) {
    const before = state.playback;
    const action = { ...input.action, version: before.version - (input.action.versionsLate ?? 0) };
    try {
      const change = admit({ ...input, action }, state, []);
      state = advance(state, change, []);
      steps.push({ ...input, action, before, after: state.playback, change });
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
    }
  }
  return { steps, state };
}

const always = (check) =>
  fc.assert(
    fc.property(interleavings, (inputs) => run(inputs).steps.forEach(check)),
    SEEDED,
  );
const isUnasked = ({ before, after, action }) =>
  before.status === 'paused' && after.status === 'playing' && action.kind !== 'play';
const after = (playback, ...list) =>
  list.reduce(
    (state, action) =>
      rules.admit({ device: 0, deviceClockMs: 0, action }, { playback: state, playsByTrack: {} }, []).playback,
    playback,
  );
const SKIP = { kind: 'skip' };
const playing = after(IDLE, { kind: 'play', from: { source: 3, seed: 5 } });

test('no interleaving of commands and heartbeats resumes playback by itself', () => {
  always((step) => expect(isUnasked(step)).toBe(false));
});

test('with last-write-wins some interleaving does', () => {
  const flawed = rulesOf(lastWriteWins.design(design));
  expect(fc.sample(interleavings, SEEDED).some((inputs) => run(inputs, flawed).steps.some(isUnasked))).toBe(true);
});

test("each command takes the next version, and only the owner's heartbeat at that version moves the position", () => {
  always(({ before, after, action, device, deviceClockMs }) => {
    if (action.kind !== 'heartbeat') return expect(after.version).toBe(before.version + 1);
    expect([device, action.version]).toEqual([before.owner, before.version]);
    expect(after).toEqual({ ...before, positionMs: action.positionMs, deviceClockMs });
  });
});

test('the track is always the one at the index, in a state of a few hundred bytes', () => {
  always(({ after }) => {
    expect(after.track).toBe(orderOf(after)[after.index]);
    expect(JSON.stringify(after).length).toBeLessThan(400);
  });
});

test('clocks change nothing', () => {
  const states = (inputs) => run(inputs).steps.map(({ after }) => ({ ...after, deviceClockMs: 0 }));
  fc.assert(
    fc.property(interleavings, (inputs) => {
      expect(states(inputs)).toEqual(states(inputs.map((input) => ({ ...input, deviceClockMs: 0 }))));
    }),
    SEEDED,
  );
});

test('play counts add up across devices, and the log folds to the same state', () => {
  fc.assert(
    fc.property(interleavings, (inputs) => {
      const { steps, state } = run(inputs);
      const counts = {};
      for (const { action } of inputs)
        for (const track of action.kind === 'finish' ? [action.track] : (action.played ?? []))
          counts[track] = (counts[track] ?? 0) + 1;
      expect(state.playsByTrack).toEqual(counts);
      expect(rules.fold(steps.map(({ change }) => change))).toEqual(state);
    }),
    SEEDED,
  );
});

test('"play next" is consumed first, and then the playlist goes on from where it was', () => {
  const queued = after(playing, { kind: 'play-next', track: 901 }, { kind: 'play-next', track: 902 });
  const heard = [1, 2, 3].map((skips) => nowPlaying(after(queued, ...Array(skips).fill(SKIP))));
  expect(heard).toEqual([901, 902, orderOf(playing)[1]]);
  const tooMany = Array(MAX_PLAY_NEXT + 1).fill({ kind: 'play-next', track: 1 });
  expect(() => after(playing, ...tooMany)).toThrow(/at most 10/);
});

test('an edit keeps the seed and finds the track again, or starts another if it is gone', () => {
  const outcomes = new Set();
  for (let sourceVersion = 0; sourceVersion < 50; sourceVersion++) {
    const place = placeAt({ ...playing, sourceVersion }, 3);
    const { track } = place;
    const edited = after({ ...playing, ...place, positionMs: 9 }, { kind: 'edit-playlist' });
    const isKept = orderOf(edited).includes(track);
    outcomes.add(isKept);
    expect(edited).toMatchObject({
      seed: 5,
      sourceVersion: sourceVersion + 1,
      ...(isKept ? { track, positionMs: 9 } : { positionMs: 0 }),
    });
  }
  expect(outcomes.size).toBe(2);
});

test('at the end, repeat-all wraps with a new seed, repeat-one stays, and otherwise playback stops', () => {
  const last = { ...playing, ...placeAt(playing, Infinity) };
  const ended = (repeat) => after({ ...last, repeat }, { kind: 'finish', track: last.track });
  expect(ended('all')).toMatchObject({ index: 0, status: 'playing' });
  expect(ended('all').seed).not.toBe(5);
  expect(ended('one')).toMatchObject({ index: last.index, seed: 5, status: 'playing' });
  expect(ended('off')).toMatchObject({ index: 0, seed: 5, status: 'paused' });
});

test("a returning device's place replaces the server's, its index wins, and an edit that it missed stays", () => {
  const order = orderOf(playing);
  const back = { kind: 'return', place: { ...placeAt(playing, 4), track: order[0], positionMs: 77 }, played: [] };
  const movedOn = after(playing, ...Array(6).fill(SKIP), { kind: 'pause' });
  expect(after(movedOn, back)).toMatchObject({ index: 4, track: order[4], positionMs: 77, status: 'paused' });
  expect(after(movedOn, { kind: 'edit-playlist' }, back).sourceVersion).toBe(1);
});
