import type { Target } from '../../runner/targets/target.ts';

/** How the bundled system is given work and is audited, which depends on the kind of its workload. */
export interface WorkloadRun
  extends Pick<
    Target,
    'feed' | 'bodies' | 'truth' | 'load' | 'logged' | 'auditLoad' | 'onPublished' | 'auditLog' | 'close'
  > {
  logMismatches(): number | null;
}
