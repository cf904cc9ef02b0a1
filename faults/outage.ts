import type { Component } from './component.ts';

/** Unlike `Promise.all`, it leaves nothing under way when it rejects. */
export async function allDone(steps: readonly Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(steps);
  await Promise.all(steps);
}

/** Remembers what a fault stopped, so that it starts those and no others. */
export class Outage {
  readonly #down: Component[] = [];

  begin(components: readonly Component[], signal: 'SIGKILL' | 'SIGTERM', stopped: AbortSignal): Promise<void> {
    return allDone(
      components.map((component) => component.stop(signal, stopped).then(() => this.#down.push(component))),
    );
  }

  end(): Promise<void> {
    return allDone(this.#down.splice(0).map((component) => component.start()));
  }
}
