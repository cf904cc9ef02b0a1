import { deriveSeed, drawAt } from '../../contract/random.ts';
import type { Plan } from '../plan/plan.ts';
import type { ViewerPlan } from '../plan/viewer-plan.ts';
import { atTimes, runTimetable } from '../scheduler.ts';
import type { WorkerClock } from '../worker/worker-clock.ts';
import type { ImpairedLink } from './impaired-link.ts';

/** Drops a viewer's connection on purpose, and keeps it away for a time. */
export type HangUp = (viewer: number, awayMs: number) => void;

/** Schedules each group's stall and silence. Gives what to call when a viewer arrives, which starts its flaps. */
export function startLinkTimetable(
  plan: Plan,
  viewerPlan: ViewerPlan,
  links: readonly (ImpairedLink | undefined)[],
  clock: WorkerClock,
  hangUp: HangUp,
): (viewer: number) => void {
  const during = (span: { at: number; for: number }, set: (isOn: boolean) => void): void =>
    void runTimetable(
      atTimes([span.at, span.at + span.for], (slot) => set(slot === 0)),
      clock,
    );
  const flapSeed = deriveSeed(plan.seed, 'flaps');

  for (const [group, link] of links.entries()) {
    if (link === undefined) continue;
    const { stall, silent } = plan.groups[group]!.link!;
    const viewers = [...viewerPlan.group.keys()].filter((viewer) => viewerPlan.group[viewer] === group);
    if (stall) during(stall, (isOn) => link.setStalled(isOn));
    if (silent) {
      during(silent, (isOn) => {
        if (!isOn) for (const viewer of viewers) hangUp(viewer, 0);
        link.setSilent(isOn);
      });
    }
  }

  return (viewer) => {
    const flap = plan.groups[viewerPlan.group[viewer]!]!.link?.flap;
    if (flap === undefined) return;
    // Each viewer has its own phase, since real connections do not drop for a whole crowd at once.
    const firstMs =
      Math.max(flap.at, viewerPlan.dueAtMs[viewer]!) + flap.every * drawAt(flapSeed, viewerPlan.number[viewer]!);
    const flaps = (Math.min(plan.durationMs, viewerPlan.leaveAtMs[viewer]!) - firstMs) / flap.every;
    const dueAtMs = (slot: number): number => (slot < flaps ? firstMs + slot * flap.every : Infinity);
    void runTimetable({ dueAtMs, fire: () => hangUp(viewer, flap.for) }, clock);
  };
}
