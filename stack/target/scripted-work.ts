import type { StackScenario } from '../../contract/scenario.ts';
import type { StackWork } from '../../runner/targets/target.ts';
import type { Rules } from '../../stack-api/rules.ts';
import { LogAudit } from './log-audit.ts';
import { openStackFeed, SUBMISSION_SHAPE } from './stack-feed.ts';
import type { Traffic } from './stack-traffic.ts';

/** For a workload whose events the harness publishes, and then finds again in the engine's log. */
export async function openScriptedWork(
  scenario: StackScenario,
  rules: Rules,
  traffic: Traffic,
  engineUrl: string,
): Promise<StackWork> {
  const feed = await openStackFeed(scenario, traffic, engineUrl);
  const audit = new LogAudit(engineUrl, traffic.topics, rules);
  return {
    feed,
    bodies: [SUBMISSION_SHAPE],
    truth: (topic) => audit.truth(topic),
    onPublished: (record) => audit.acknowledged(record),
    audit: (startEpochMs) => audit.check(startEpochMs),
    logMismatches: () => audit.mismatches,
    close: () => feed.publisher.close(),
  };
}
