/// <reference lib="dom" />
import type { Innings, MatchState } from '../state.ts';
import { describeReversal, headlineOf } from './headline.ts';
import { isChaseOver, resultOf } from './result.ts';

const HEADLINE_MS = 6000;
const REVERSALS_SHOWN = 3;
const EARLIER_INNINGS_SHOWN = 3;

function part(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (found === null) throw new Error(`The page has no #${id}.`);
  return found;
}

/** Strings are appended as text nodes, so no name is ever read as markup. */
function element(tag: string, children: readonly (Node | string | number)[], className = ''): HTMLElement {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.map((child) => (typeof child === 'number' ? String(child) : child)));
  return made;
}

function row(cells: readonly (Node | string | number)[], className = ''): HTMLElement {
  return element(
    'tr',
    cells.map((cell) => element('td', [cell])),
    className,
  );
}

const overs = (balls: number): string => `${Math.floor(balls / 6)}.${balls % 6}`;
const score = ({ runs, wickets }: Innings): string => `${runs}/${wickets}`;

function facts(innings: Innings): string[] {
  const { runs, balls, runRate, requiredRate, target, partnership, freeHit, closed } = innings;
  const isChasing = target !== null && !isChaseOver(innings);
  return [
    runRate !== null && `Run rate ${runRate.toFixed(2)}`,
    isChasing && `Need ${target.runs - runs} from ${target.balls - balls}`,
    isChasing && requiredRate !== null && `Required ${requiredRate.toFixed(2)}`,
    `Partnership ${partnership.runs} (${partnership.balls})`,
    freeHit && 'Free hit',
    closed !== null && `Innings ${closed}`,
  ].filter((fact) => fact !== false);
}

function drawInnings(innings: Innings): void {
  part('team').textContent = innings.team;
  part('score').textContent = score(innings);
  part('overs').textContent = `${overs(innings.balls)} overs`;
  part('facts').replaceChildren(...facts(innings).map((fact) => element('li', [fact])));
  part('batting').replaceChildren(
    ...innings.batting.map(({ name, left, runs, balls, fours, sixes }) =>
      row(
        [element('span', [name, ' ', element('small', [left ?? 'not out'])]), runs, balls, fours, sixes],
        left === null ? '' : 'out',
      ),
    ),
  );
  part('bowling').replaceChildren(
    ...innings.bowling.map(({ name, balls, runs, wickets }) => row([name, overs(balls), runs, wickets])),
  );
}

/** Draws pictures of a match on the page of `page.ts`. */
export class Board {
  #shown: MatchState | undefined;
  #headlineTimer: number | undefined;

  /** What is not news, such as a wicket that was reversed while the page was cut off, gets no banner. */
  show(state: MatchState, isNews: boolean): void {
    const innings = state.innings.at(-1);
    if (innings) drawInnings(innings);
    else part('team').textContent = 'Play has not begun';
    part('earlier').textContent = state.innings
      .slice(-1 - EARLIER_INNINGS_SHOWN, -1)
      .map((earlier) => `${earlier.team} ${score(earlier)}`)
      .join(' · ');
    const reversals = state.reversals.slice(-REVERSALS_SHOWN).reverse();
    part('reversals').replaceChildren(...reversals.map((reversal) => element('li', [describeReversal(reversal)])));
    part('reviews').hidden = reversals.length === 0;
    part('result').textContent = resultOf(state) ?? '';
    if (this.#shown && isNews) this.#announce(this.#shown, state);
    this.#shown = state;
  }

  /** A picture that may be out of date is dimmed, and never passed off as live. */
  status(isLive: boolean, text: string): void {
    document.body.classList.toggle('stale', !isLive);
    part('status').textContent = text;
  }

  #announce(before: MatchState, after: MatchState): void {
    const headline = headlineOf(before, after);
    if (headline === undefined) return;
    const banner = part('headline');
    banner.className = headline.kind;
    banner.replaceChildren(element('strong', [headline.title]), ' ', headline.detail);
    window.clearTimeout(this.#headlineTimer);
    this.#headlineTimer = window.setTimeout(() => banner.replaceChildren(), HEADLINE_MS);
  }
}
