import { keyLike, valueAt } from '../runner/scenario-file/source.ts';
import type { TargetKindLoader } from '../runner/targets/target.ts';

/** The bundled system's kind imports every workload, which a scenario for one's own server has no use for. */
export const stackKindLoader: TargetKindLoader = {
  claims: (target) =>
    valueAt(target, ['stack']) !== undefined || (keyLike('stack', target) !== undefined && !keyLike('url', target)),
  load: async () => (await import('./stack-kind.ts')).stackKind,
};
