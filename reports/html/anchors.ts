/** Where on report.html a figure is shown, for the links that lead to it. */

import { type Figure, findFigure } from '../../contract/figure-path.ts';
import type { Result } from '../../contract/result.ts';
import { rowIdOf } from './accounts.ts';
import { idOf } from './blocks.ts';
import { chartId, type Panel } from './chart-blocks.ts';
import { timePanels } from './panels.ts';

/** Ids of elements, without the `#`. */
export interface Anchors {
  /** The chart that follows the figure over time. Not every figure has one. */
  readonly chart: string | undefined;
  /** The row that shows the figure beside its like, such as its group's. If there is none, this is its budget's row. */
  readonly row: string;
  readonly budget: string;
}

function chartIdOf(panels: readonly Panel[], figure: Figure): string | undefined {
  // Of two charts that follow a figure, the later is the more specific.
  const panel = panels.findLast(({ follows }) => follows?.(figure));
  return panel && chartId(panel);
}

/** `path` is that of one of the result's budgets. For many paths, make the panels once. */
export function anchorsOf(result: Result, path: string, panels: readonly Panel[] = timePanels(result)): Anchors {
  const figure = findFigure(path);
  const budget = idOf('budget', path);
  return { chart: chartIdOf(panels, figure), row: rowIdOf(result, figure) ?? budget, budget };
}
