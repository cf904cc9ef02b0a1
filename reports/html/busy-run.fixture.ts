import { HOSTILE, withTrouble } from '../result.fixture.ts';

/** A run with all that a chart can mark or follow: a fault, poor links, a window, requests and several groups. */
export function withEverything(result) {
  withTrouble(result);
  Object.assign(result.scenario, {
    viewers: [
      { name: 'stand-1', count: 250, link: { flap: { at: 1000, every: 2000, for: 0 } } },
      { name: 'stand-2', count: 250, link: { stall: { at: 2000, for: 3000 } } },
    ],
    windows: { rush: { from: 3000, until: 5000 } },
    designTargets: ['deliveryAge.p50 < 0.1ms'],
    budgets: [
      'deliveryAge.max < 2s',
      'windows.rush.deliveryAge.p50 < 1s',
      'groups.stand-2.deliveryAge.max < 2s',
      'groups.stand-2.resyncs.perViewerMinute > 5',
      'snapshots.hitRate >= 50%',
      'requests.login.successRate >= 99.9%',
    ],
  });
  result.windows.rush = { ...structuredClone(result.undisturbed), groups: undefined };
  const ownWrites = { checked: 0, missed: null, seenAfter: result.resyncTime };
  result.requests.login = { count: 1000, failed: 10, successRate: 0.99, latency: result.joinTime, ownWrites };
  for (const [step, point] of result.timeline.points.entries()) {
    point.requests = { login: { count: 100, failed: step === 6 ? 10 : 0, p99: 20 } };
    point.worstAgeByGroup = { 'stand-1': 10, 'stand-2': point.deliveryAge.max ?? 10 };
    point.snapshots.hitRate = step % 2 === 0 ? 0.99 : 0.999;
  }
}

/** Every column of the tables by group has something to show, and names are long or hostile. */
export function withWidestTables(result) {
  withEverything(result);
  const group = result.groups['stand-2'];
  Object.assign(group, { failedConnects: 1e6, wrongState: 1e6, slowDrops: 1e6 });
  for (const counts of [group.viewers, group.deliveries, group.resyncs]) for (const key in counts) counts[key] = 1e6;
  result.causes.disconnects[`closed 4000: ${'w'.repeat(240)}`] = 1;
  result.groups['g'.repeat(120)] = group;
  result.scenario.target = { url: `ws://127.0.0.1/${'u'.repeat(200)}${HOSTILE}`, protocol: HOSTILE };
  result.scenario.viewers.push({ name: HOSTILE, count: 1, link: { silent: { at: 0, for: 1000 } } });
}
