import type { WorkloadName } from '../contract/target-schema.ts';
import type { Workload, WorkloadViewer } from '../contract/workload.ts';

interface WorkloadModules {
  workload(): Promise<Workload>;
  viewer(): Promise<WorkloadViewer>;
}

/** Lazy, so that each process loads only the half that it runs. */
export const WORKLOADS: Readonly<Record<WorkloadName, WorkloadModules>> = {
  match: {
    workload: async () => (await import('../workloads/match/workload.ts')).match,
    viewer: async () => (await import('../workloads/match/viewer.ts')).viewer,
  },
};

export function loadWorkload(name: WorkloadName): Promise<Workload> {
  return WORKLOADS[name].workload();
}

export function loadWorkloadViewer(name: WorkloadName): Promise<WorkloadViewer> {
  return WORKLOADS[name].viewer();
}
