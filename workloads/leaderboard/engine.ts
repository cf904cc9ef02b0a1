import type { ServiceHost } from '../../stack-api/service.ts';
import { GATEWAY_PATHS } from '../../stack-api/wire.ts';
import { Rejection, type Service } from '../../stack-api/workload.ts';
import { admitRun, banSchema, removalSchema, runSchema, ticketRequestSchema } from './admit.ts';
import { type BoardPage, PATHS, pagingOf, receiptOf } from './api.ts';
import { BoardWriter } from './board-writer.ts';
import { Boards } from './boards.ts';
import type { LeaderboardDesign, LeaderboardOptions } from './design.ts';
import { ALL_TIME, FACTS_LOG, type Fact } from './facts.ts';
import { placeOf, TOP } from './standing.ts';
import { signTicket, ticketKeyOf } from './ticket.ts';
import { boardOf, rules, VIEWS, type View, viewOf } from './top.ts';
import { TopCache } from './top-cache.ts';

const CATCH_UP_EVERY_MS = 100;

function routeWrites(host: ServiceHost, writer: BoardWriter, key: string): void {
  host.route('POST', PATHS.tickets, async (request) => ({
    ticket: signTicket({ ...(await request.body(ticketRequestSchema)), issuedAtMs: Date.now() }, key),
  }));
  host.route('POST', PATHS.runs, async (request) => {
    const run = admitRun(await request.body(runSchema), key, Date.now());
    const outcome = await writer.submit(run);
    host.countInputs(1);
    return receiptOf(run, outcome, Date.now());
  });
  const exclude = async (fact: Fact): Promise<unknown> => ({
    status: (await writer.submit(fact)) === undefined ? 'pending' : 'applied',
  });
  host.route('POST', PATHS.bans, async (request) => exclude({ kind: 'ban', ...(await request.body(banSchema)) }));
  host.route('POST', PATHS.removals, async (request) =>
    exclude({ kind: 'removal', ...(await request.body(removalSchema)) }),
  );
}

function routeReads(host: ServiceHost, writer: BoardWriter, view: View, cache: TopCache): void {
  host.route('GET', PATHS.board(view), async ({ query }): Promise<BoardPage> => {
    const { from, count } = pagingOf(query);
    const nowMs = Date.now();
    const isCached = from + count - 1 <= TOP;
    const standings = isCached
      ? cache.top.slice(from - 1, from - 1 + count)
      : (await writer.read({ board: boardOf(view, nowMs), from, count }))?.standings;
    if (standings === undefined)
      throw new Rejection('board', `Only the top ${TOP} can be read until the board is rebuilt.`, 503);
    const places = standings.map((standing, index) => placeOf(standing, from + index, nowMs));
    return { isStale: isCached && cache.isStale, places };
  });
}

/** Asks Redis itself, since with no traffic nothing else may have noticed a loss. */
function routeHealth(host: ServiceHost, writer: BoardWriter, caches: readonly TopCache[]): void {
  host.route('GET', GATEWAY_PATHS.health, async () => {
    const isCaughtUp = (await writer.read({ board: ALL_TIME, from: 1, count: 1 })) !== undefined;
    if (isCaughtUp && !caches.some(({ isStale }) => isStale)) return { status: 'ok' };
    throw new Rejection('board', 'The boards are being rebuilt.', 503);
  });
}

/** Takes runs, answers reads, and sends spectators each change of the top. */
export const engine: Service<LeaderboardOptions, LeaderboardDesign> = async (host, setting) => {
  const { seed, topics, options, design, publishEveryMs } = setting;
  const writer = new BoardWriter({
    log: await host.log(FACTS_LOG),
    boards: new Boards(await host.redis(), options, design.placeLua),
    replayed: design.replayed,
    record: host.record,
  });
  await writer.catchUp();
  host.every(CATCH_UP_EVERY_MS, () => writer.catchUp());
  routeWrites(host, writer, ticketKeyOf(seed));

  const live = await host.openTopics(rules);
  const caches: TopCache[] = [];
  for (const view of VIEWS) {
    const watched = topics.filter((_, index) => viewOf(index) === view);
    const cache = new TopCache(view, writer, live, watched);
    await cache.refresh(Date.now());
    host.every(publishEveryMs, (dueAtMs) => cache.refresh(dueAtMs));
    routeReads(host, writer, view, cache);
    caches.push(cache);
  }
  routeHealth(host, writer, caches);
};
