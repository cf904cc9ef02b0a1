import { runCli } from './cli.fixture.ts';
import type { FanOutServer } from './fan-out-server.fixture.ts';

/** A viewer whose subscription is not confirmed is owed nothing for half a second. */
const MARGIN_MS = 600;

/**
 * Runs a scenario whose counts are exact only if all viewers are in before its one second of events. If a busy machine
 * made a join too late for that, it is run again on a new server, with later events.
 */
export async function runAfterJoins(
  serve: () => Promise<FanOutServer>,
  scenarioOf: (server: FanOutServer) => { publish?: object },
  atMs = 2000,
) {
  const server = await serve();
  const scenario = scenarioOf(server);
  const times = { duration: `${atMs + 1000}ms`, joinTimeout: '30s', publish: { ...scenario.publish, at: `${atMs}ms` } };
  const run = await runCli({ ...scenario, ...times });
  const wasLate = (run.result?.joinTime.max ?? 0) > atMs - MARGIN_MS;
  return wasLate && atMs < 10_000 ? runAfterJoins(serve, scenarioOf, 3 * atMs) : { ...run, server };
}
