import { formatMs } from '../../contract/format.ts';
import { loadsOf } from '../../contract/loads.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { type Problem, problemAt } from './problem.ts';

/** 0.1 ms and 0.2 ms add up to a little more than 0.3 ms. */
const ROUNDING_MS = 1e-6;

/** What is planned for after the end would silently never happen, and the run could pass without it. */
export function* timingProblems(scenario: Scenario): Generator<Problem> {
  const runEnd = `the run ends at ${formatMs(scenario.duration)}`;

  function* inside(startPath: string, startMs: number, endPath = startPath, endMs = startMs): Generator<Problem> {
    if (startMs >= scenario.duration) yield problemAt(startPath, `starts at ${formatMs(startMs)}, but ${runEnd}`);
    else if (endMs > scenario.duration + ROUNDING_MS)
      yield problemAt(endPath, `lasts from ${formatMs(startMs)} until ${formatMs(endMs)}, but ${runEnd}`);
  }

  const span = (path: string, part: { at: number; for: number }): Generator<Problem> =>
    inside(`${path}.at`, part.at, `${path}.for`, part.at + part.for);

  function* range(path: string, startKey: string, startMs: number, untilMs: number | undefined): Generator<Problem> {
    if (untilMs !== undefined && untilMs <= startMs)
      yield problemAt(`${path}.until`, `must be later than ${startKey}, which is ${formatMs(startMs)}`);
    else yield* inside(`${path}.${startKey}`, startMs, `${path}.until`, untilMs);
  }

  for (const [index, { at, over, link }] of scenario.viewers.entries()) {
    const path = `viewers.${index}`;
    yield* inside(`${path}.at`, at, `${path}.over`, at + over);
    if (link?.stall) yield* span(`${path}.link.stall`, link.stall);
    if (link?.silent) yield* span(`${path}.link.silent`, link.silent);
    if (link?.flap) yield* span(`${path}.link.flap`, link.flap);
  }
  for (const [index, fault] of scenario.faults.entries()) yield* span(`faults.${index}`, fault);
  for (const [name, { from, until }] of Object.entries(scenario.windows))
    yield* range(`windows.${name}`, 'from', from, until);
  for (const { path, load } of loadsOf(scenario)) yield* range(path.join('.'), 'at', load.at, load.until);
  if (scenario.httpLoad) yield* span('httpLoad', scenario.httpLoad);
  if (scenario.chaos) yield* range('chaos', 'from', scenario.chaos.from, scenario.chaos.until);
  if (!scenario.publish) return;

  yield* range('publish', 'at', scenario.publish.at, scenario.publish.until);
  const { at, until = scenario.duration, cues = [] } = scenario.publish;
  for (const [index, cue] of cues.entries()) {
    const path = `publish.cues.${index}.at`;
    if (cue.at < at) yield problemAt(path, `is at ${formatMs(cue.at)}, before publishing starts at ${formatMs(at)}`);
    if (cue.at >= until) yield problemAt(path, `is at ${formatMs(cue.at)}, but publishing ends at ${formatMs(until)}`);
  }
}
