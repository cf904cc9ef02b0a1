import type { DriverFactory } from '../../contract/driver.ts';
import type { ProtocolFactory } from '../../contract/protocol.ts';
import type { Step } from '../../contract/steps.ts';
import type { Decoder, StateCheck, SyncFactory, TokenSource } from '../../contract/viewer.ts';
import type { CodeReference, Plan } from '../plan/plan.ts';
import type { ViewerPlan } from '../plan/viewer-plan.ts';
import { loadProtocol } from '../protocols/table.ts';
import { TopicNames } from '../reading/topic-names.ts';
import { compileReplies, type ReplyTo } from '../steps/replies.ts';
import { ViewerValues } from '../steps/viewer-values.ts';
import type { Placeholders } from '../template.ts';

/** The functions that a scenario or a workload brings to its viewers. */
export interface ViewerCode {
  readonly protocol?: ProtocolFactory | undefined;
  readonly decode?: Decoder | undefined;
  readonly state?: StateCheck | undefined;
  readonly sync?: SyncFactory | undefined;
  readonly tokens?: TokenSource | undefined;
  readonly steps?: readonly Step[] | undefined;
  readonly driver?: DriverFactory | undefined;
}

export type CodeLoader = (reference: CodeReference) => Promise<ViewerCode>;

export async function protocolOf(plan: Plan, code: ViewerCode): Promise<ProtocolFactory> {
  return code.protocol ?? (await loadProtocol(plan.target.protocol!)).create;
}

/** How a target's texts are filled in for a worker's viewers. */
export interface ViewerTexts {
  readonly placeholders: Placeholders<number>;
  readonly names: TopicNames;
  /** Set where a function makes tokens. It must be awaited for a viewer that takes over a seat, before it connects. */
  readonly makeToken: ((viewer: number) => Promise<void>) | undefined;
  /** Set with `makeToken`. It must be awaited before each attempt to connect, and makes a token if the last was used. */
  readonly renewToken: ((viewer: number) => Promise<void>) | undefined;
  readonly values: ViewerValues;
  readonly replyTo: ReplyTo | undefined;
}

/** A token function may call a service, so it is neither run one at a time nor for the whole crowd at once. */
const TOKENS_AT_ONCE = 32;

/** Makes the tokens of each seat's first viewer before it resolves. */
export async function viewerTexts(plan: Plan, viewerPlan: ViewerPlan, { tokens }: ViewerCode): Promise<ViewerTexts> {
  const names = new TopicNames(plan);
  const nameAt = (subscription: number): string => names.nameOf(viewerPlan.topic[subscription]!);
  const topic = (viewer: number, name?: string): string => name ?? nameAt(viewerPlan.firstSubscription[viewer]!);
  const listed = plan.target.tokens ?? [''];
  const made = tokens && new Array<string>(viewerPlan.size).fill('');
  const isUnused = new Uint8Array(tokens ? viewerPlan.size : 0);
  const makeToken =
    tokens &&
    (async (viewer: number): Promise<void> => {
      const number = viewerPlan.number[viewer]!;
      const token = String(await tokens(number, topic(viewer)));
      // The viewer may have left meanwhile, and given its place to another.
      if (viewerPlan.number[viewer] !== number) return;
      made![viewer] = token;
      isUnused[viewer] = 1;
    });
  const renewToken =
    makeToken &&
    (async (viewer: number): Promise<void> => {
      if (isUnused[viewer] === 0) await makeToken(viewer);
      isUnused[viewer] = 0;
    });
  let next = 0;
  async function work(): Promise<void> {
    while (makeToken && next < viewerPlan.seats) await makeToken(next++);
  }
  await Promise.all(Array.from({ length: TOKENS_AT_ONCE }, work));
  const builtIn: Placeholders<number> = {
    topic,
    topics: (viewer) => viewerPlan.subscriptionsOf(viewer).map(nameAt).join(','),
    viewer: (viewer) => viewerPlan.number[viewer]!,
    group: (viewer) => plan.groups[viewerPlan.group[viewer]!]!.name,
    runId: () => plan.runId,
    token: (viewer) => made?.[viewer] ?? listed[viewerPlan.number[viewer]! % listed.length]!,
  };
  const values = new ViewerValues(plan, builtIn, (tokens ?? plan.target.tokens) !== undefined);
  const { placeholders } = values;
  const replyTo = plan.target.replies && compileReplies(plan.target.replies, placeholders);
  return { placeholders, names, makeToken, renewToken, values, replyTo };
}
