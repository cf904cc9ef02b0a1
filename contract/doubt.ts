/** A doubt is a reason why a run cannot pass, though the target may have done nothing wrong. */

/** Errors that say that the generator's machine ran out of something, whatever the target did. */
const SHORTAGES = ['EMFILE', 'ENFILE', 'EADDRNOTAVAIL', 'EADDRINUSE', 'ENOBUFS', 'ENOMEM'] as const;
export type Shortage = (typeof SHORTAGES)[number];

export const isShortage = (code: string): code is Shortage => SHORTAGES.some((shortage) => shortage === code);

/**
 * Doubts that can arise many times, in any process. Each is tallied as `cause:<kind>:<detail>`. The detail is an error's
 * code or message, and is scrubbed of secrets as every cause is. For `requestsUnsent`, the load's name follows the code.
 */
export const COUNTED_DOUBTS = [
  'viewersLeftOut',
  'viewerSetupFailed',
  'eventsUnsent',
  'requestsUnsent',
  'driverThrew',
  'checksUncounted',
  'subscriptionsDowngraded',
] as const;
export type CountedDoubtKind = (typeof COUNTED_DOUBTS)[number];

/** Stands in place of an error's code where something was not sent because its time had passed. */
export const TOO_LATE = 'late';
/** Stands for all causes beyond the commonest. */
export const OTHER_CAUSES = 'other causes';

/** Steps of a run whose failure leaves what was measured intact. */
export type FailedStepKind =
  | 'loadAuditFailed'
  | 'stateCheckThrew'
  | 'stateAuditFailed'
  | 'logAuditFailed'
  | 'amplificationFailed'
  | 'agentClocksUnread'
  | 'targetNotClosed';

/** `kind` is written to result.json, where CI may depend on it, so a kind is never renamed. */
export type Doubt = Readonly<
  | { kind: CountedDoubtKind; detail: string; count: number }
  | { kind: FailedStepKind; error: string }
  | { kind: 'interrupted' }
  | { kind: 'memoryLow'; leftBytes: number }
  | { kind: 'workerLost'; worker: number; how: string }
  | { kind: 'proxyFailed'; proxy: string; why: string }
  | { kind: 'generatorSaturated'; lagMs: number | null }
  | { kind: 'publisherQueued'; waitedMs: number; mostConnections: number }
  | { kind: 'publishesUnknown'; count: number; causes: readonly string[] }
  | { kind: 'loadShort'; load: string; taken: number; planned: number }
  | { kind: 'httpLoadShort'; made: number; planned: number }
  | { kind: 'httpLoadHeldBack'; code: string }
  | { kind: 'httpLoadLost'; how: string | undefined }
  | { kind: 'amplificationUnread'; key: string; error: string }
  | { kind: 'amplificationCounterMissing'; stage: string; counter: string | undefined }
  | { kind: 'topicUnwatched'; topic: string }
  | { kind: 'livenessUnknown' | 'viewersStarved' | 'nothingOwed' }
  | { kind: 'sequenceRestarted' | 'topicsUnknown' | 'numbersUnseen' | 'snapshotAhead' }
  | { kind: 'faultFailed'; fault: string; error: string }
  | { kind: 'faultUnrecovered'; fault: string }
  | { kind: 'budgetUnsure' | 'modelAtHighCosts' | 'modelAtLowCosts'; reason: string }
  | { kind: 'modelMisfit'; modelledMs: number; measured: string }
  | { kind: 'modelBeyondViewers' | 'modelBeyondJoinRate'; limit: string; gateways: number }
>;
