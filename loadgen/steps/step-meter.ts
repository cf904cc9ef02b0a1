import { isShortage } from '../../contract/doubt.ts';
import type { PlannedStep } from '../../contract/steps.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { cohortOf, type Plan } from '../plan/plan.ts';
import type { ViewerPlan } from '../plan/viewer-plan.ts';
import { countRequest } from '../requests/caller.ts';
import { QuotedCauses } from '../tally/quoted-causes.ts';
import type { Tally } from '../tally/tally.ts';
import type { Traced } from '../worker/trace.ts';
import type { ViewerTable } from '../worker/viewer-table.ts';
import type { WorkerClock } from '../worker/worker-clock.ts';
import type { Outcome } from './actions.ts';
import { outlineOf } from './capture.ts';
import type { ViewerValues } from './viewer-values.ts';

export interface StepMeterParts extends Traced {
  readonly plan: Plan;
  readonly viewerPlan: ViewerPlan;
  readonly table: ViewerTable;
  readonly clock: WorkerClock;
  readonly tally: Tally;
  readonly values: ViewerValues;
  /** Makes a value secret in all of the run's output. */
  hide(secret: string): void;
}

/** One step of one connection. It is known by its identity, so that a late answer to it is not taken for another's. */
export interface Turn {
  readonly viewer: number;
  readonly step: PlannedStep;
  readonly beganAtMs: number;
  /** How long it has waited for this process. */
  lagMs: number;
  /** What came in place of the expected message: the last that reads like an error, or else the first. */
  passedOver?: string;
}

/** Knows the step that each viewer is taking, and counts each as a request of the step's name. */
export class StepMeter {
  readonly #parts: StepMeterParts;
  readonly #turns = new Map<number, Turn>();
  readonly #quoted = new QuotedCauses();

  constructor(parts: StepMeterParts) {
    this.#parts = parts;
  }

  begin(viewer: number, step: PlannedStep): Turn {
    const turn = { viewer, step, beganAtMs: this.#parts.clock.now(), lagMs: 0 };
    this.#turns.set(viewer, turn);
    return turn;
  }

  turnOf(viewer: number): Turn | undefined {
    return this.#turns.get(viewer);
  }

  /** A step that the viewer itself cuts short is not counted, unless it had had most of the time that it is allowed. */
  breakOff(viewer: number): void {
    const { clock, plan } = this.#parts;
    const turn = this.#turns.get(viewer);
    if (turn && clock.now() - turn.beganAtMs < plan.joinTimeoutMs / 2) this.#turns.delete(viewer);
  }

  /** A `send` has no outcome, and no time. */
  succeed(turn: Turn, outcome?: Outcome): void {
    const { values, hide, trace } = this.#parts;
    const { viewer, step } = turn;
    const { captured = {}, heard } = outcome ?? {};
    for (const value of Object.values(captured)) hide(value);
    values.keep(viewer, captured);
    this.#count(turn, outcome !== undefined, undefined);
    const said = trace && heard && `answered: ${outlineOf(heard)}`;
    trace?.({ type: 'step', viewer, step, said, captured: Object.keys(captured) });
  }

  /** Gives the failure of the viewer's attempt, which names the step. */
  fail(turn: Turn, error: ProtocolError): ProtocolError {
    const { viewer, step, passedOver } = turn;
    const cause = error.message;
    if (isShortage(cause)) {
      this.#turns.delete(viewer);
      return error;
    }
    const heard = passedOver === undefined ? '' : `the server sent ${passedOver}`;
    const words = this.#parts.values.blank(viewer, error.how?.words || heard);
    const said = this.#quoted.cause(cause, words);
    this.#count(turn, true, said);
    this.#parts.trace?.({ type: 'step', viewer, step, said: `failed: ${said}`, captured: [] });
    return new ProtocolError(`${step.name} failed: ${cause}`, { ...error.how, words });
  }

  #count({ viewer, step, beganAtMs, lagMs }: Turn, isTimed: boolean, failure: string | undefined): void {
    const { plan, viewerPlan, tally, clock } = this.#parts;
    const cohort = cohortOf(plan, viewerPlan.group[viewer]!, viewerPlan.endpoint[viewer]!);
    const account = { name: step.name, cohort, dueAtMs: beganAtMs, lagMs };
    this.#turns.delete(viewer);
    countRequest(tally, account, isTimed ? clock.now() - beganAtMs : undefined, 0, failure);
  }
}
