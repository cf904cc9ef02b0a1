import { planSteps } from '../../contract/steps.ts';
import { outlineProxies, ownCatalog } from '../components/declared-parts.ts';
import { requirePrograms } from '../components/programs.ts';
import { watchedNames } from '../resources/watched-components.ts';
import { ownProblems } from '../validation/own-problems.ts';
import { publisherProtocol } from '../validation/protocols.ts';
import { planOwnTarget } from './own-plan.ts';
import { type OwnScenario, ownScenarioSchema } from './own-scenario.ts';
import { ownScript, planOwnGroups } from './own-traffic.ts';
import type { TargetKind } from './target.ts';

const TLS_KEYS = ['target', 'publish'].flatMap((part) => ['ca', 'cert', 'key'].map((key) => [part, 'tls', key]));

/** A system of the user's own, which the scenario describes by its protocol and URLs. */
export const ownKind: TargetKind<OwnScenario> = {
  schemaFor: () => ownScenarioSchema,
  otherKindsKeyMessage: 'is only for the bundled stack',
  fileKeys: [['target', 'tokens'], ['target', 'accounts'], ['target', 'encoding', 'protobuf'], ...TLS_KEYS],
  problems: ownProblems,
  faultCatalog: ownCatalog,
  outline: ({ target, publish, components, proxies }) => ({
    name: typeof target.protocol === 'string' ? target.protocol : 'your own',
    urls: target.url,
    snapshots: target.snapshot && { urls: target.snapshot.url, connections: target.snapshot.connections },
    stepUrls: planSteps(target.steps).flatMap(({ http }) => http?.url ?? []),
    maxEventBytes: target.maxMessageSize,
    maxSilenceMs: target.maxSilence,
    keepsPlaces: typeof target.protocol !== 'string',
    authors: publish?.authors ?? 1,
    publisherConnectsByTopic:
      publish !== undefined &&
      publisherProtocol(publish) !== 'http' &&
      JSON.stringify([publish.url, publish.headers]).includes('{{topic}}'),
    components: watchedNames({ components }),
    proxies: outlineProxies({ proxies }, target.url),
    gateways: () => target.url.length,
  }),
  script: async (scenario) => ownScript(scenario),
  async dryRun(scenario, { file, machine }) {
    planOwnGroups(scenario);
    requirePrograms(scenario, file);
    await planOwnTarget(scenario, file, machine);
  },
  open: async (scenario, context) => (await import('./own-target.ts')).openOwnTarget(scenario, context),
};
