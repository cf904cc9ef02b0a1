import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { messageOf, UsageError } from '../../contract/errors.ts';
import { formatBytes } from '../../contract/format.ts';
import { Rejection } from '../../stack-api/workload.ts';
import { admit } from './admit.ts';
import { type Cricsheet, type CricsheetDelivery, type CricsheetInnings, cricsheetSchema } from './cricsheet-schema.ts';
import type { Ball, MatchEvent, Play } from './events.ts';
import { isLegal } from './score-ball.ts';
import { BEFORE_PLAY } from './state.ts';
import { step } from './step.ts';

/** A five-day Test is about a tenth of this. */
const MAX_FILE_BYTES = 10_000_000;

/** Cricsheet's names for matches of two innings a side, which have no free hits. */
const MULTI_DAY_TYPES: readonly (string | undefined)[] = ['Test', 'MDM'];

type Side = Pick<Play, 'innings' | 'team'>;

function outcomeOf(delivery: CricsheetDelivery): Omit<Ball, 'type' | 'over' | 'ball' | keyof Side> {
  const { noballs, legbyes, ...extras } = delivery.extras ?? {};
  return {
    batter: delivery.batter,
    nonStriker: delivery.non_striker,
    bowler: delivery.bowler,
    runs: delivery.runs.batter,
    ...(delivery.extras && {
      extras: { ...extras, ...(noballs && { noBalls: noballs }), ...(legbyes && { legByes: legbyes }) },
    }),
    ...(delivery.wickets && {
      wickets: delivery.wickets.map(({ player_out, kind }) => ({ player: player_out, kind })),
    }),
    ...(delivery.runs.non_boundary && { nonBoundary: true }),
  };
}

function ballsOf(innings: CricsheetInnings, side: Side, info: Cricsheet['info']): Ball[] {
  const balls: Ball[] = [];
  for (const { over, deliveries } of innings.overs) {
    let number = 1;
    for (const delivery of deliveries) {
      const ball: Ball = { type: 'ball', ...side, over, ball: number, ...outcomeOf(delivery) };
      if (ball.extras?.noBalls && MULTI_DAY_TYPES.includes(info.match_type)) ball.noFreeHit = true;
      if (innings.super_over) ball.superOver = true;
      if (isLegal(ball)) number++;
      balls.push(ball);
    }
  }
  const { runs, overs } = innings.target ?? {};
  if (balls[0] && runs !== undefined && overs !== undefined) {
    balls[0].target = { runs, balls: Math.floor(overs) * info.balls_per_over + Math.round((overs % 1) * 10) };
  }
  return balls;
}

function playsOf(innings: CricsheetInnings, number: number, info: Cricsheet['info']): Play[] {
  const side: Side = { innings: number, team: innings.team };
  const penalty = (runs: number | undefined): Play[] => (runs ? [{ type: 'penalty', ...side, runs }] : []);
  const { pre, post } = innings.penalty_runs ?? {};
  const plays = [...penalty(pre), ...ballsOf(innings, side, info), ...penalty(post)];
  if (innings.forfeited) plays.push({ type: 'close', ...side, reason: 'forfeited' });
  else if (innings.declared) plays.push({ type: 'close', ...side, reason: 'declared' });
  else if (plays.length === 0) plays.push({ type: 'close', ...side, reason: 'abandoned' });
  return plays;
}

/** A ball that the engine refused in mid-run would be counted against it, so the file is tried out first. */
function validateAdmissible(plays: readonly Play[]): void {
  const history: MatchEvent[] = [];
  let state = BEFORE_PLAY;
  for (const play of plays) {
    try {
      history.push(admit(play, state, history));
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      const ball = play.type === 'ball' ? `, ball ${play.over}.${play.ball}` : '';
      throw new Error(`innings ${play.innings}${ball}, ${error.field.replace('data.', '')}: ${error.message}`);
    }
    state = step(state, play);
  }
}

async function parseFile(path: string): Promise<Cricsheet> {
  // `end` is inclusive, so a file over the limit gives one byte too many and is read no further.
  const bytes = await buffer(createReadStream(path, { end: MAX_FILE_BYTES }));
  if (bytes.length > MAX_FILE_BYTES) throw new Error(`it is over the limit of ${formatBytes(MAX_FILE_BYTES)}`);
  const parsed = cricsheetSchema.safeParse(JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes)));
  if (parsed.success) return parsed.data;
  throw new Error(z.prettifyError({ issues: parsed.error.issues.slice(0, 3) }));
}

/** A match in Cricsheet's JSON format, as the events that a scorer would have sent. */
export async function readCricsheet(path: string): Promise<Play[]> {
  try {
    const { info, innings } = await parseFile(path);
    const plays = innings.flatMap((each, at) => playsOf(each, at + 1, info));
    validateAdmissible(plays);
    return plays;
  } catch (error) {
    throw new UsageError(`publish.match: cannot play ${path} as a Cricsheet JSON file: ${messageOf(error)}`);
  }
}
