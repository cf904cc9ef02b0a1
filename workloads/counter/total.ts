import { foldedTopic } from '../folded-topic.ts';

/** A link's state, and each of its events. */
export interface Total {
  readonly total: number;
}

/** Nothing here stops a total from going back, so that viewers would see it if one did. */
export const { rules, viewer } = foldedTopic<Total, Total>({ total: 0 }, (_state, total) => total);
