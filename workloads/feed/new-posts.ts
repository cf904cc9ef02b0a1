import { foldedTopic } from '../folded-topic.ts';

/** The famous author has posted. */
export interface Notice {
  readonly post: number;
}

/** What a follower's "new posts" banner shows. */
export interface Banner {
  readonly posts: number;
  readonly newest: number;
}

const advance = ({ posts }: Banner, { post }: Notice): Banner => ({ posts: posts + 1, newest: post });

export const { rules, viewer } = foldedTopic({ posts: 0, newest: 0 }, advance);
