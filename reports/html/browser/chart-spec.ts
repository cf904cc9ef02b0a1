/** What the report hands to its own script. Times of the run are in seconds from its start. */

import type { Unit } from '../../../contract/figure-declaration.ts';

export interface Series {
  readonly label: string;
  readonly values: readonly (number | null)[];
  readonly colour: string;
  readonly isDashed?: boolean;
}

export type Stretch = readonly [from: number, until: number];

/** The line of a budget. */
export interface Limit {
  readonly value: number;
  readonly label: string;
  readonly isMissed: boolean;
  /** The parts of the run that it applies to. */
  readonly over: readonly Stretch[];
}

export interface LineChart {
  readonly kind: 'lines' | 'bars' | 'area';
  readonly unit: Unit;
  /** On `nines`, 90%, 99% and 99.9% are evenly spaced. */
  readonly scale: 'linear' | 'log' | 'nines';
  readonly series: readonly Series[];
  readonly limits: readonly Limit[];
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

/** It shows the spans of the time axis, each in its lane. */
export interface LaneChart {
  readonly kind: 'lanes';
}

export type Chart = LineChart | HeatChart | CurveChart | LaneChart;

/** Something that held for a part of the run. A `link` is a stall or a silence. */
export interface Span {
  readonly kind: 'fault' | 'link' | 'recovery' | 'flap' | 'window';
  readonly from: number;
  readonly until: number;
  readonly label: string;
  readonly lane: number;
}

export interface TimeAxis {
  readonly stepSeconds: number;
  readonly steps: number;
  readonly marks: readonly { readonly at: number; readonly label: string }[];
  /** Where labels compete for room, the first comes first. */
  readonly spans: readonly Span[];
}

export interface ChartData {
  readonly time: TimeAxis;
  /** In the order of the page's `.plot` elements. */
  readonly charts: readonly Chart[];
}
