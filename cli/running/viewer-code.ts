import type { OwnTarget, WorkloadName } from '../../contract/target-schema.ts';
import type { CodeLoader } from '../../loadgen/worker/viewer-code.ts';
import { loadWorkload, loadWorkloadViewer } from '../workloads.ts';

/** Finds the functions that a plan refers to. A worker loads no more than its plan needs. */
export const loadViewerCode: CodeLoader = async (reference) => {
  if ('workload' in reference) {
    const name = reference.workload as WorkloadName;
    const flaw = reference.flaw === undefined ? undefined : (await loadWorkload(name)).flaws[reference.flaw];
    return { state: await loadWorkloadViewer(name), sync: flaw?.sync };
  }
  const { importScenarioModule } = await import('../scenario-file/import-module.ts');
  const { protocol, decode, state, tokens } = (
    (await importScenarioModule(reference.scenarioFile)) as { target: OwnTarget }
  ).target;
  return {
    protocol: typeof protocol === 'function' ? protocol : undefined,
    tokens: typeof tokens === 'function' ? tokens : undefined,
    decode,
    state,
  };
};
