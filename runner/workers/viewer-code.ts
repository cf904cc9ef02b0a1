import type { OwnScenario } from '../../contract/scenario.ts';
import type { CodeLoader, ViewerCode } from '../../loadgen/worker/viewer-code.ts';
import { loadWorkload, SCRIPTED_VIEWERS } from '../../stack/workloads.ts';
import { isServed } from '../../stack-api/workload.ts';
import { secretsForScenario } from '../secrets/process-output.ts';
import { watchedTokens } from '../secrets/watched-tokens.ts';

async function workloadCode(name: string, flawName: string | undefined): Promise<ViewerCode> {
  const scripted = await SCRIPTED_VIEWERS[name]?.();
  if (scripted && flawName === undefined) return { state: scripted };
  const workload = await loadWorkload(name);
  const flaw = flawName === undefined ? undefined : workload.flaws[flawName];
  const served = isServed(workload) ? workload : undefined;
  const viewer = served?.viewer ?? scripted;
  return {
    state: viewer && (flaw?.viewer?.(viewer) ?? viewer),
    sync: flaw?.sync,
    driver: served && ((host) => served.driver(host, flaw?.design?.(served.design) ?? served.design)),
  };
}

/** Finds the functions that a plan refers to. A worker loads no more than its plan needs. */
export const loadViewerCode: CodeLoader = async (reference) => {
  if ('workload' in reference) return workloadCode(reference.workload, reference.flaw);
  const { importScenarioModule } = await import('../scenario-file/import-module.ts');
  const secrets = secretsForScenario();
  const { target, driver } = (await importScenarioModule(reference.scenarioFile, secrets)).input as OwnScenario;
  const { protocol, decode, state, tokens } = target;
  return {
    protocol: typeof protocol === 'function' ? protocol : undefined,
    tokens: typeof tokens === 'function' ? watchedTokens(tokens, secrets) : undefined,
    decode,
    state,
    driver,
  };
};
