import { messageOf } from '../contract/errors.ts';

/** Adds a step to those that close the work. */
export type Defer = (dispose: () => unknown) => void;

/**
 * Does some work, and then each step that it deferred, last first. A step that fails is reported. It stops none of
 * the others, and takes the place of neither the work's value nor its error.
 */
export async function withDisposers<Value>(
  work: (defer: Defer) => Promise<Value>,
  redact: (text: string) => string = (text) => text,
): Promise<Value> {
  const disposers: (() => unknown)[] = [];
  try {
    return await work((dispose) => void disposers.push(dispose));
  } finally {
    for (const dispose of disposers.reverse()) {
      try {
        await dispose();
      } catch (error) {
        console.error(redact(`A step of closing down failed: ${messageOf(error)}`));
      }
    }
  }
}
