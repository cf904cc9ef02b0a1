import type { Rules } from '../../stack-api/rules.ts';
import type { WireSnapshot } from '../../stack-api/wire.ts';
import type { WorkloadViewer } from '../../stack-api/workload.ts';

/** The famous author has posted. */
export interface Notice {
  readonly post: number;
}

/** What a follower's "new posts" banner shows. */
export interface Banner {
  readonly posts: number;
  readonly newest: number;
}

const NO_POSTS: Banner = { posts: 0, newest: 0 };

const advance = ({ posts }: Banner, { post }: Notice): Banner => ({ posts: posts + 1, newest: post });

/** Only the fan-out service submits. */
export const rules: Rules<Banner, Notice> = {
  admit: (input) => input as Notice,
  advance,
  fold: (events, earlier = NO_POSTS) => events.reduce(advance, earlier),
};

export const viewer: WorkloadViewer<Banner, Notice> = {
  initial: NO_POSTS,
  fromSnapshot: (snapshot) => (snapshot as WireSnapshot<Banner>).state,
  apply: (state, { data }) => advance(state, data),
};
