import type { DriverFactory } from '../../contract/driver.ts';
import type { ProtocolFactory } from '../../contract/protocol.ts';
import type { Decoder, StateCheck, SyncFactory, TokenSource } from '../../contract/viewer.ts';
import { type CodeReference, type Plan, topicName } from '../plan/plan.ts';
import type { Roster } from '../plan/roster.ts';
import { loadProtocol } from '../protocols/table.ts';
import type { Placeholders } from '../template.ts';

/** The functions that a scenario or a workload brings to its viewers. */
export interface ViewerCode {
  readonly protocol?: ProtocolFactory | undefined;
  readonly decode?: Decoder | undefined;
  readonly state?: StateCheck | undefined;
  readonly sync?: SyncFactory | undefined;
  readonly tokens?: TokenSource | undefined;
  readonly driver?: DriverFactory | undefined;
}

export type CodeLoader = (reference: CodeReference) => Promise<ViewerCode>;

export async function protocolOf(plan: Plan, code: ViewerCode): Promise<ProtocolFactory> {
  return code.protocol ?? (await loadProtocol(plan.target.protocol!));
}

/** What `{{name}}` means in a target's texts, for each of a worker's viewers. */
export async function viewerPlaceholders(plan: Plan, roster: Roster, code: ViewerCode): Promise<Placeholders<number>> {
  const topics = new Map<number, string>();
  function topic(viewer: number): string {
    const index = roster.topic[viewer]!;
    if (!topics.has(index)) topics.set(index, topicName(plan, index));
    return topics.get(index)!;
  }
  const listed = plan.target.tokens ?? [''];
  const made = code.tokens && (await makeTokens(code.tokens, roster, topic));
  return {
    topic,
    viewer: (viewer) => roster.number[viewer]!,
    group: (viewer) => plan.groups[roster.group[viewer]!]!.name,
    runId: () => plan.runId,
    token: (viewer) => made?.[viewer] ?? listed[roster.number[viewer]! % listed.length]!,
  };
}

/** A token function may call a service, so it is neither run one at a time nor for the whole crowd at once. */
const TOKENS_AT_ONCE = 32;

async function makeTokens(source: TokenSource, roster: Roster, topicOf: (viewer: number) => string): Promise<string[]> {
  const tokens = new Array<string>(roster.size);
  let next = 0;
  async function work(): Promise<void> {
    for (let viewer = next++; viewer < roster.size; viewer = next++) {
      tokens[viewer] = String(await source(roster.number[viewer]!, topicOf(viewer)));
    }
  }
  await Promise.all(Array.from({ length: TOKENS_AT_ONCE }, work));
  return tokens;
}
