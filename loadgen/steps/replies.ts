import type { Reply } from '../../contract/step-schema.ts';
import { compileTemplate, type Placeholders } from '../template.ts';
import { type Captured, compileCapture, compileExpectation, type Heard } from './capture.ts';

/** Gives the answer to a message, if it calls for one, as a function that fills it in for a viewer. */
export type ReplyTo = (heard: Heard) => ((viewer: number) => string) | undefined;

export function compileReplies(replies: readonly Reply[], ofViewer: Placeholders<number>): ReplyTo {
  type Filling = { readonly viewer: number; readonly captured: Captured };
  const rules = replies.map(({ to, capture = {}, send }) => {
    const placeholders: Placeholders<Filling> = Object.fromEntries([
      ...Object.entries(ofViewer).map(([name, fill]) => [name, ({ viewer }: Filling) => fill(viewer)]),
      ...Object.keys(capture).map((name) => [name, ({ captured }: Filling) => captured[name]]),
    ]);
    return {
      matches: compileExpectation(to),
      read: compileCapture(capture),
      fill: compileTemplate(send, 'json', placeholders),
    };
  });
  return (heard) => {
    for (const { matches, read, fill } of rules) {
      const captured = matches(heard) ? read(heard) : '';
      if (typeof captured !== 'string') return (viewer) => fill({ viewer, captured });
    }
    return undefined;
  };
}
