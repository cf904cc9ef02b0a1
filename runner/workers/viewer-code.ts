import type { ProtocolFactory } from '../../contract/protocol.ts';
import type { CodeLoader } from '../../loadgen/worker/viewer-code.ts';
import { secretsForScenario } from '../secrets/process-output.ts';
import { watchedTokens } from '../secrets/watched-tokens.ts';
import type { OwnScenario } from '../targets/own-scenario.ts';

/** Finds the functions that a plan refers to. A worker loads no more than its plan needs. */
export const loadViewerCode: CodeLoader = async (reference) => {
  if ('builtIn' in reference) return (await import(reference.moduleUrl)).viewerCode(reference.builtIn, reference.flaw);
  const { importScenarioModule } = await import('../scenario-file/import-module.ts');
  const secrets = secretsForScenario();
  const { target, driver } = (await importScenarioModule(reference.scenarioFile, secrets)).input as OwnScenario;
  const { protocol, decode, state, tokens, steps } = target;
  return {
    // The plan's target has every protocol's options, which the worker's own types leave out.
    protocol: typeof protocol === 'function' ? (protocol as ProtocolFactory) : undefined,
    tokens: typeof tokens === 'function' ? watchedTokens(tokens, secrets) : undefined,
    steps,
    decode,
    state,
    driver,
  };
};
