import type { Rules } from '../../stack-api/rules.ts';
import type { StackScenario } from '../scenario/stack-scenario.ts';
import { LogAudit } from './log-audit.ts';
import { openStackFeed, SUBMISSION_SHAPE } from './stack-feed.ts';
import type { Traffic } from './stack-traffic.ts';
import type { WorkloadRun } from './workload-run.ts';

/** For a workload whose events the harness publishes, and then finds again in the engine's log. */
export async function openScriptedRun(
  scenario: StackScenario,
  rules: Rules,
  traffic: Traffic,
  engineUrl: string,
): Promise<WorkloadRun> {
  const feed = await openStackFeed(scenario, traffic, engineUrl);
  const audit = new LogAudit(engineUrl, traffic.topics, rules);
  return {
    feed,
    bodies: [SUBMISSION_SHAPE],
    truth: (topic) => audit.truth(topic),
    onPublished: (record) => audit.acknowledged(record),
    auditLog: (startEpochMs) => audit.compare(startEpochMs),
    logMismatches: () => audit.mismatches,
    close: () => feed.publisher.close(),
  };
}
