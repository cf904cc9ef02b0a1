import { z } from 'zod';
import type { ScriptedWorkload } from '../../stack-api/workload.ts';
import { admit } from './admit.ts';
import type { MatchEvent } from './events.ts';
import { corruptPayload } from './flaws/corrupt-payload.ts';
import { editInPlace } from './flaws/edit-in-place.ts';
import { fetchThenSubscribe } from './flaws/fetch-then-subscribe.ts';
import { misroute } from './flaws/misroute.ts';
import { noSnapshotCache } from './flaws/no-snapshot-cache.ts';
import { staleSnapshot } from './flaws/stale-snapshot.ts';
import { unboundedBuffer } from './flaws/unbounded-buffer.ts';
import { advance, fold, needsHistory } from './fold.ts';
import type { MatchState } from './state.ts';
import { traffic } from './traffic.ts';

export const match: ScriptedWorkload<MatchState, MatchEvent> = {
  description: 'Live cricket scores: one scorer, a crowd that arrives with each wicket, and corrections',
  designViewers: 4_000_000,
  rules: { needsHistory, admit, advance, fold },
  keys: {
    publish: {
      match: z
        .string()
        .optional()
        .meta({ description: 'A Cricsheet file to play in place of a generated match.', isFile: true }),
    },
  },
  traffic,
  flaws: {
    'fetch-then-subscribe': fetchThenSubscribe,
    'edit-in-place': editInPlace,
    'no-snapshot-cache': noSnapshotCache,
    'stale-snapshot': staleSnapshot,
    'unbounded-buffer': unboundedBuffer,
    misroute,
    'corrupt-payload': corruptPayload,
  },
};
