import { StartError } from '../../contract/errors.ts';
import { loadsOf } from '../../contract/loads.ts';
import type { Result } from '../../contract/result.ts';
import { needsOf, refuseMisfit } from '../machine/fit.ts';
import type { TargetedScenario } from '../targets/target.ts';
import { isLoopback } from './loopback.ts';
import type { Offer } from './messages.ts';

/** Throws if an agent on another host would dial loopback, where its viewers would fail and blame the target. */
export function requireReach({ scenario, kind }: TargetedScenario, offers: readonly Offer[], ownHost: string): void {
  const { launch, urls, snapshots, stepUrls = [] } = kind.outline(scenario);
  const remote = offers.find(({ host }) => host !== ownHost);
  if (remote !== undefined && launch !== undefined) {
    throw new StartError(
      `This run would start ${launch.name} on loopback, but agent ${remote.name} is on another host. ${launch.howToServe}`,
    );
  }
  const loadUrls = loadsOf(scenario).flatMap(({ load }) => [
    load.url ?? '',
    ('readBack' in load && load.readBack?.url) || '',
  ]);
  if (remote !== undefined && [...urls, ...(snapshots?.urls ?? []), ...stepUrls, ...loadUrls].some(isLoopback)) {
    throw new StartError(
      `The target has a loopback address, but agent ${remote.name} is on another host. Name the target by an address that the agents can reach.`,
    );
  }
  if (scenario.generator.sourceAddresses !== undefined && new Set(offers.map(({ host }) => host)).size > 1) {
    throw new StartError('generator.sourceAddresses belong to one host, and the agents are on several. Leave it out.');
  }
}

/** Throws if a machine is too small for its share of the run. `shares` holds each agent's number of workers. */
export function requireFit(
  { scenario, kind }: TargetedScenario,
  controller: Result['machine'],
  offers: readonly Offer[],
  shares: readonly number[],
): void {
  const workersWhere = (isCounted: (offer: Offer) => boolean): number =>
    offers.reduce((sum, offer, index) => sum + (isCounted(offer) ? (shares[index] ?? 0) : 0), 0);
  const generator = { ...scenario.generator, workers: workersWhere(() => true) };
  const whole: TargetedScenario = { scenario: { ...scenario, generator }, kind };
  for (const offer of offers) {
    const workers = workersWhere((other) => other === offer);
    // Agents on one host draw from one range of ports.
    const sourcePorts = Math.floor((offer.sourcePorts * workers) / workersWhere(({ host }) => host === offer.host));
    const needs = needsOf(whole, { ...controller, ...offer }, { workers, sourcePorts });
    refuseMisfit(needs, `agent ${offer.name}, one of ${offers.length}`);
  }
  // A target that the run starts is on this machine, and so are all the agents.
  if (kind.outline(scenario).launch) refuseMisfit(needsOf(whole, controller));
}
