import type { StreamLog } from './stream-log.ts';
import { WatchedSource } from './watched-source.ts';

/**
 * A target that publishes by itself and keeps a log. It is watched while the run lasts, and at the end the controller
 * tells of every event in the log. A log numbers each topic by itself, and several writers to a topic need not stamp
 * their events in its order.
 */
export class LoggedSource extends WatchedSource {
  override get endsAtMs(): number {
    return Infinity;
  }

  override knowsThrough(streams: readonly StreamLog[], untilMs: number, nowMs: number): boolean {
    return this.publishedThroughMs === Infinity || super.knowsThrough(streams, untilMs, nowMs);
  }

  protected override isRestart(): boolean {
    return false;
  }

  protected override shiftAfter(): undefined {
    return undefined;
  }

  protected override get mayShareCounter(): boolean {
    return false;
  }
}
