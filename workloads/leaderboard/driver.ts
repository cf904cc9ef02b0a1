import type { Driver, DriverHost, Turn } from '../../contract/driver.ts';
import { deriveSeed, drawAt } from '../../contract/random.ts';
import type { Run } from './admit.ts';
import { type BoardPage, LAST_RANK, PATHS, type Receipt } from './api.ts';
import { WEEK_MS } from './calendar.ts';
import type { LeaderboardOptions } from './design.ts';
import { byRank, TOP } from './standing.ts';
import { signTicket, ticketKeyOf } from './ticket.ts';
import { type Shown, viewOf } from './top.ts';

const RUN_MS = 600_000;
/** This is above any honest score, and just possible in a run's time. */
const CHEAT_SCORE = 2_900_000;
/** One run in this many was played two weeks ago, and another is sent twice. */
const ODD_ONE_IN = 100;

export interface Sent {
  /** What the log must hold, as `factKeyOf` names it. */
  readonly accepted: string[];
  /** The ids of runs that the log must not hold. */
  readonly refused: string[];
}

export function factKeyOf(kind: string, fact: { player: string; runId?: string; score?: number }): string {
  // A template literal would keep each of its pieces in memory for the whole run.
  return [kind, fact.player, fact.runId, fact.score].join(' ');
}

interface Play {
  readonly player: string;
  readonly runId: string;
  readonly score: number;
  readonly durationMs?: number;
  readonly isLate?: boolean;
}

async function readBoard({ index, send, record }: Turn, from: number): Promise<void> {
  const reply = await send({ url: `${PATHS.board(viewOf(index))}?from=${from}` });
  if (!reply.ok) return;
  const { isStale, places }: BoardPage = JSON.parse(reply.body);
  const isInOrder = places.toSorted(byRank).every((place, at) => place === places[at] && place.rank === from + at);
  record('pageInOrder', isInOrder);
  if (from === 1) record('freshTop', !isStale && places.length > 0);
}

export function driver({ seed, options }: DriverHost<LeaderboardOptions>): Driver<Shown, Sent> {
  const key = ticketKeyOf(seed);
  const [playerSeed, scoreSeed] = [deriveSeed(seed, 'players'), deriveSeed(seed, 'scores')];
  const sent: Sent = { accepted: [], refused: [] };
  const playerAt = (index: number): string => `p${Math.floor(drawAt(playerSeed, index) * options.players)}`;
  // Two entries of `requests` each count their own turns, so the index alone would repeat.
  const idOf = (prefix: string, { dueAtMs, index }: Turn): string => `${prefix}${Math.round(dueAtMs)}-${index}`;

  function bodyOf({ dueAtEpochMs }: Turn, { player, runId, score, durationMs = RUN_MS, isLate }: Play): Run {
    const endedAtMs = Math.floor(dueAtEpochMs) - (isLate ? 2 * WEEK_MS : 0);
    const ticket = signTicket({ runId, player, issuedAtMs: endedAtMs - durationMs }, key);
    return { runId, ticket, score, durationMs, endedAtMs, sentAt: dueAtEpochMs };
  }

  async function submit(turn: Turn, play: Play, expected: Receipt['status']): Promise<void> {
    const reply = await turn.send({ url: PATHS.runs, body: bodyOf(turn, play) });
    if (!reply.ok) return;
    sent.accepted.push(factKeyOf('run', play));
    const { status, weekly, allTime }: Receipt = JSON.parse(reply.body);
    turn.record('ranked', status !== 'pending');
    if (status === 'pending') return;
    const owed = { ranked: [weekly, allTime], 'season-closed': [allTime], excluded: [], pending: [] }[expected];
    turn.record('rightReceipt', status === expected && owed.every((best) => best !== null && best.score >= play.score));
  }

  async function exclude(
    turn: Turn,
    kind: 'ban' | 'removal',
    whom: { player: string; runId?: string },
  ): Promise<boolean> {
    const url = kind === 'ban' ? PATHS.bans : PATHS.removals;
    const { ok } = await turn.send({ url, body: { ...whom, sentAt: turn.dueAtEpochMs } });
    if (ok) sent.accepted.push(factKeyOf(kind, whom));
    return ok;
  }

  return {
    requests: {
      async runs(turn) {
        const { index, dueAtMs } = turn;
        // Players improve, so that the top keeps changing, and scores are round, so that there are ties.
        const ceiling = Math.min(1_000_000 + dueAtMs * 5, CHEAT_SCORE);
        const score = Math.floor((drawAt(scoreSeed, index) * ceiling) / 100) * 100;
        const play = { player: playerAt(index), runId: idOf('r', turn), score, isLate: index % ODD_ONE_IN === 1 };
        await submit(turn, play, play.isLate ? 'season-closed' : 'ranked');
        if (index % ODD_ONE_IN === 2) await submit(turn, play, 'ranked');
      },
      async cheats(turn) {
        const runId = idOf('c', turn);
        if (turn.index % 3 === 0) {
          const play = { player: `cheat-${runId}`, runId, score: CHEAT_SCORE };
          await submit(turn, play, 'ranked');
          if (await exclude(turn, 'ban', { player: play.player }))
            await submit(turn, { ...play, runId: `${runId}-again` }, 'excluded');
        } else if (turn.index % 3 === 1) {
          const whom = { player: playerAt(turn.index), runId };
          await submit(turn, { ...whom, score: CHEAT_SCORE }, 'ranked');
          await exclude(turn, 'removal', whom);
        } else {
          const body = bodyOf(turn, { player: playerAt(turn.index), runId, score: 9_999_999, durationMs: 41_000 });
          sent.refused.push(runId);
          await turn.send({ url: PATHS.runs, body, expect: [422] });
        }
      },
      top: (turn) => readBoard(turn, 1),
      pages: (turn) =>
        readBoard(turn, 1 + TOP * (1 + Math.floor(drawAt(scoreSeed, turn.index) * (LAST_RANK / TOP - 1)))),
    },
    notes: () => sent,
  };
}
