import { readFileSync } from 'node:fs';
import type { Result } from '../contract/result.ts';
import { parseResult } from './read-result.ts';
import { judge } from './verdict.ts';

/** A real run of `steady`, saved in format 1. It is never made again: every later version must still open it. */
export const V1_TEXT = readFileSync(new URL('fixtures/result-v1.json', import.meta.url), 'utf8');
const saved = parseResult(V1_TEXT);

/** The real run with some changes, judged again. It is given the counts that its release did not have. */
export function resultWith(change: (result: Result) => void = () => undefined): Result {
  const result = structuredClone(saved);
  for (const { deliveries } of [result, result.undisturbed, ...Object.values(result.groups)])
    Object.assign(deliveries, { misrouted: 0, corrupted: 0 });
  change(result);
  return { ...result, ...judge(result, result.scenario.budgets) };
}

const figuresOf = (result: Result) => structuredClone(Object.values(result.groups)[0]!);

/** One gateway of `gateways` lost events, and was slow, while it was paused. */
export function withTrouble(result: Result, gateways = 2, groups = 2): void {
  const numbered = (name: string, length: number) =>
    Object.fromEntries(Array.from({ length }, (_, index) => [`${name}-${index + 1}`, figuresOf(result)]));
  Object.assign(result, { gateways: numbered('gateway', gateways), groups: numbered('stand', groups) });
  for (const scope of [result, result.gateways['gateway-2']!, result.groups['stand-2']!]) {
    scope.deliveries.lost = 40;
    Object.assign(scope.deliveryAge, { p999: 2400, max: 2500 });
    Object.assign(scope.deliveryAge.floor, { p999: 2390, max: 2490 });
  }
  for (const point of result.timeline.points) {
    for (const [index, name] of Object.keys(result.gateways).entries())
      point.resources[name] = { cpu: index / 100, memoryBytes: 7e7 + index * 1e6 };
  }
  const point = result.timeline.points[6]!;
  point.lost = 40;
  point.deliveryAge.max = 2500;
  const times = { plannedAt: 6000, beganAt: 6000, endedAt: 8000, failoverTime: 2300, recoveryTime: 300 };
  result.faults = [
    { name: 'pause gateway-2', kind: 'pause', ...times, error: null, viewersTouched: 250, recovered: true },
  ];
  const missed: [number, number][] = [
    [7, 7],
    [9, 12],
  ];
  result.examples = [
    {
      ...{ viewer: 17, group: 'stand-2', gateway: 'gateway-2', topic: 'topic-1', missed, wrongState: false },
      wrongs: { lost: { count: 5, from: 6100, until: 6900 } },
      failedToJoin: false,
      dueAt: 1200,
      joined: { at: 1230, gateway: 'gateway-1' },
      cutCount: 1,
      cuts: [{ at: 6050, cause: 'closed 1013: try later', backAt: 8300 }],
    },
  ];
}

export function withInterrupt(result: Result): void {
  result.run.interrupted = true;
  result.generator.problems.push('The run was interrupted, so this is a partial result.');
}

/** Nothing was measured at all. */
export function withNoSamples(result: Result): void {
  const none = { p50: null, p90: null, p99: null, p999: null, max: null };
  const latency = { count: 0, ...none, floor: none };
  for (const scope of [
    result,
    result.undisturbed,
    ...Object.values(result.groups),
    ...Object.values(result.gateways),
  ]) {
    Object.assign(scope, { deliveryAge: latency, joinTime: latency, slowDrops: null, wrongState: null, tags: {} });
    scope.viewers = { planned: 500, joined: 0, failed: 0, peak: 0 };
    scope.snapshots = { requests: 0, failed: 0, originFetches: null, hitRate: null };
    const unknown = {
      expected: null,
      recovered: null,
      superseded: null,
      lost: null,
      duplicated: null,
      reordered: null,
      misrouted: null,
      corrupted: null,
    };
    scope.deliveries = { delivered: 0, ...unknown };
  }
  Object.assign(result.timeline, { points: [], marks: [] });
  result.histograms.encoded = {};
  result.run.designViewers = null;
  result.finalState = null;
}

export const HOSTILE = `=1+1</script><img src=x onerror="window.ran=1">]]>&amp; | [a](//x.test) @all #1 \`c\`\n# h\u0000\u001b[31m\ud800`;

/** Puts `HOSTILE` wherever a user or a server chooses the text. */
export function withHostileText(result: Result): void {
  withTrouble(result);
  result.gateways = { 'gateway-1': result.gateways['gateway-1']!, [HOSTILE]: result.gateways['gateway-2']! };
  result.groups[HOSTILE] = figuresOf(result);
  result.tags[HOSTILE] = { deliveryAge: result.deliveryAge };
  result.histograms.encoded[`tags.${HOSTILE}.deliveryAge`] = result.histograms.encoded.deliveryAge!;
  Object.assign(result.scenario, { name: HOSTILE, description: HOSTILE });
  Object.assign(result.faults[0]!, { name: HOSTILE, error: HOSTILE });
  Object.assign(result.examples[0]!, { group: HOSTILE, gateway: HOSTILE, topic: HOSTILE });
  const profile = { tool: HOSTILE, component: HOSTILE, file: `javascript:${HOSTILE}` };
  Object.assign(result.run, { id: HOSTILE, flaw: HOSTILE, profile });
  result.causes.disconnects[HOSTILE] = 1;
  result.causes.passedOver[`it reads like an error: ${HOSTILE}`] = 40;
  result.examples[0]!.cuts[0]!.cause = HOSTILE;
  const counts = { expected: 90, lost: 40, duplicated: 0, reordered: 0, misrouted: 0, corrupted: 0, wrongState: 0 };
  result.topics = { count: 2, wronged: 1, worst: [{ name: HOSTILE, ...counts, meanArrivedAge: 1, maxArrivedAge: 2 }] };
  result.generator.problems.push(HOSTILE);
  result.machine.cpu = HOSTILE;
  result.versions[HOSTILE] = HOSTILE;
  result.finalState = { [HOSTILE]: HOSTILE };
  result.timeline.marks.push({ at: 2000, tag: HOSTILE });
  result.timeline.points[1]!.resources[HOSTILE] = { cpu: 1, memoryBytes: 1 };
}

/** A point for each second of a day, with one slow second at `peakAt`. */
export function withWholeDay(result: Result, peakAt = 50_001): void {
  const { timeline } = result;
  const pattern = timeline.points.slice(0, 10);
  timeline.points = Array.from({ length: 86_400 }, (_, second) => ({ ...pattern[second % 10]!, at: second * 1000 }));
  timeline.points[peakAt]!.deliveryAge = { p50: 10, p90: 20, p99: 30, max: 987.6 };
  result.deliveryAge.max = 987.6;
  timeline.marks = Array.from({ length: 2000 }, (_, index) => ({ at: index * 43_000, tag: 'wicket' }));
  result.scenario.duration = result.run.elapsed = 86_400_000;
}
