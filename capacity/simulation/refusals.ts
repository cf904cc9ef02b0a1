import { formatCount } from '../../contract/format.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { kindOf } from '../../faults/fault-kind.ts';
import { specsOf } from '../../faults/plan-faults.ts';
import type { TargetOutline } from '../../runner/targets/target-outline.ts';
import { STACK_FAULTS } from '../../stack/faults/table.ts';

const MOST_EVENTS = 1e6;
/** Listing what is modelled means that a key added to scenarios is refused until the model knows it. */
const SCENARIO_KEYS =
  '$schema name description seed duration drain joinTimeout target publish topics viewers faults chaos windows budgets designTargets generator components proxies';
const GROUP_KEYS = 'name count at over shape after stay churn reconnect link';

function otherKeys(part: object, known: string): string[] {
  const isSet = (value: unknown): boolean =>
    typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : value !== undefined;
  return Object.entries(part).flatMap(([key, value]) => (isSet(value) && !known.split(' ').includes(key) ? key : []));
}

/** Each thing in a scenario that the model has no part for. Leaving it out would flatter the result. */
export function whatCannotBeModelled(scenario: Scenario, outline: TargetOutline): string[] {
  const { publish, topics, viewers, duration } = scenario;
  const faults = specsOf(scenario, STACK_FAULTS)
    .filter(({ kill }) => kill !== 'gateway')
    .map(
      (spec) =>
        `the fault ${kindOf(spec, STACK_FAULTS).key}${spec.kill ? `: ${spec.kill}` : ''} (only kill: gateway is modelled)`,
    );
  const links = viewers.flatMap(({ name, link, reconnect }) => {
    const mayDrop = link?.stall ?? link?.silent ?? link?.flap ?? link?.bandwidth;
    if (mayDrop !== undefined && outline.gatewayRules === undefined)
      return `the link of the group "${name}" (what your server does with a slow viewer is not known)`;
    const hangsUp = link?.silent ?? link?.flap;
    return hangsUp !== undefined && reconnect === false ? `the link of the group "${name}", with reconnect: false` : [];
  });
  const events = publish && ((publish.until ?? duration) - publish.at) * (publish.rate / 1000);
  return [
    ...(outline.unmodelled === undefined ? [] : [outline.unmodelled]),
    ...new Set(faults),
    ...links,
    events === undefined && 'a target that publishes by itself (its events have no schedule)',
    (events ?? 0) > MOST_EVENTS && `more than ${formatCount(MOST_EVENTS)} events`,
    topics.count > 1 && 'more than one topic',
    topics.latestOnly && 'topics.latestOnly',
    ...otherKeys(scenario, SCENARIO_KEYS),
    ...viewers.flatMap((group) => otherKeys(group, GROUP_KEYS).map((key) => `${key} in the group "${group.name}"`)),
  ].filter((what) => what !== false);
}
