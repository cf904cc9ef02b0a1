/** One figure, as the report's tables show it. */

import { findFigure } from '../../contract/figure-path.ts';
import { formatCount, formatFigure, formatMs } from '../../contract/format.ts';
import type { Figures } from '../../contract/result.ts';
import { readFigure } from '../figures.ts';
import { type Content, markup } from '../markup.ts';
import { withNote } from './blocks.ts';

/** A count that ought to be zero stands out when it is not. */
export const trouble = (count: number | null): Content =>
  count ? markup`<b class="trouble">${formatCount(count)}</b>` : formatCount(count);

/** The floor is left out where it reads the same. */
export function withFloor(ms: number | null, floorMs: number | null): Content {
  const [value, floor] = [formatMs(ms), formatMs(floorMs ?? ms)];
  return floor === value ? value : withNote(value, `floor ${floor}`);
}

export function cell(figures: Figures, path: string): Content {
  const { unit, declaration } = findFigure(path);
  const { worse, mustBeZero, isHighlighted } = declaration;
  const oughtToBeZero = worse === 'any' || mustBeZero === 'always' || mustBeZero === 'ifMeasured' || isHighlighted;
  const value = readFigure(figures, path);
  if (unit === 'ms') return withFloor(value, readFigure(figures, path.replace(/\w+$/, 'floor.$&')));
  return oughtToBeZero ? trouble(value) : formatFigure(value, unit);
}
