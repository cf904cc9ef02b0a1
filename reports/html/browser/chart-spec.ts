/** What the report hands to its own script. */

import type { Unit } from '../../../contract/figure-declaration.ts';

export interface Series {
  readonly label: string;
  readonly values: readonly (number | null)[];
  readonly colour: string;
}

export interface LineChart {
  readonly kind: 'lines' | 'bars' | 'area';
  readonly unit: Unit;
  readonly series: readonly Series[];
}

export interface HeatChart {
  readonly kind: 'heat';
  /** The upper edge of each row, where it has one. */
  readonly edgesMs: readonly (number | null)[];
  /** For each step, the deliveries in each row. */
  readonly counts: readonly (readonly number[])[];
}

export interface CurveChart {
  readonly kind: 'curve';
  /** 1 is the 90th percentile, 2 the 99th, and so on. */
  readonly nines: readonly number[];
  readonly series: readonly Series[];
}

export type Chart = LineChart | HeatChart | CurveChart;

/** In seconds from the start of the run. */
export interface TimeAxis {
  readonly stepSeconds: number;
  readonly steps: number;
  readonly marks: readonly { readonly at: number; readonly label: string }[];
  readonly faults: readonly { readonly from: number; readonly until: number; readonly label: string }[];
}

export interface ChartData {
  readonly time: TimeAxis;
  /** In the order of the page's `.plot` elements. */
  readonly charts: readonly Chart[];
}
