import { deriveSeed, drawAt } from '../../contract/random.ts';
import type { Plan } from '../plan/plan.ts';
import type { ViewerPlan } from '../plan/viewer-plan.ts';
import type { WorkerClock } from '../worker/worker-clock.ts';
import type { ImpairedLink } from './impaired-link.ts';

/** Drops a viewer's connection on purpose, and keeps it away for a time. */
export type HangUp = (viewer: number, awayMs: number) => void;

/** Starts the timers for stalls and silences. Gives what to call when a viewer arrives, which starts its flaps. */
export function startLinkTimetable(
  plan: Plan,
  viewerPlan: ViewerPlan,
  links: readonly (ImpairedLink | undefined)[],
  clock: WorkerClock,
  hangUp: HangUp,
): (viewer: number) => void {
  const at = (timeMs: number, act: () => void): void => void setTimeout(act, Math.max(0, timeMs - clock.now()));
  const flapSeed = deriveSeed(plan.seed, 'flaps');

  for (const [group, link] of links.entries()) {
    if (link === undefined) continue;
    const { stall, silent } = plan.groups[group]!.link!;
    const viewers = [...viewerPlan.group.keys()].filter((viewer) => viewerPlan.group[viewer] === group);
    if (stall) {
      at(stall.at, () => link.setStalled(true));
      at(stall.at + stall.for, () => link.setStalled(false));
    }
    if (silent) {
      at(silent.at, () => link.setSilent(true));
      at(silent.at + silent.for, () => {
        for (const viewer of viewers) hangUp(viewer, 0);
        link.setSilent(false);
      });
    }
  }

  return (viewer) => {
    const flap = plan.groups[viewerPlan.group[viewer]!]!.link?.flap;
    if (flap === undefined) return;
    const flapAt = (timeMs: number): void => {
      if (timeMs >= Math.min(plan.durationMs, viewerPlan.leaveAtMs[viewer]!)) return;
      at(timeMs, () => {
        hangUp(viewer, flap.for);
        flapAt(timeMs + flap.every);
      });
    };
    // Each viewer has its own phase, as real tunnels do not come to a whole crowd at once.
    flapAt(Math.max(flap.at, viewerPlan.dueAtMs[viewer]!) + flap.every * drawAt(flapSeed, viewerPlan.number[viewer]!));
  };
}
