import { z } from 'zod';
import { amplificationSchema } from '../../contract/amplification-schema.ts';
import { partKeys } from '../../contract/component-schema.ts';
import type { Auditor, DriverFactory } from '../../contract/driver.ts';
import { checksSchema, pathName } from '../../contract/load-schema.ts';
import type { ProtocolFactory } from '../../contract/protocol.ts';
import type { Send } from '../../contract/publish.ts';
import { count, positiveTimeMs, startMs } from '../../contract/quantity-schemas.ts';
import { commonKeys, scheduleKeys } from '../../contract/scenario.ts';
import { loginKeys } from '../../contract/step-schema.ts';
import {
  authSchema,
  code,
  fieldPath,
  headers,
  matcher,
  messageText,
  sharedTargetSchema,
  tlsSchema,
} from '../../contract/target-schema.ts';
import { chaosKey, type FaultInput, faultsKey } from '../../faults/fault-keys.ts';
import { FAULT_KINDS, OWN_FAULTS } from '../../faults/table.ts';
import {
  optionKeysOf,
  PROTOCOL_NAMES,
  PROTOCOL_OPTIONS,
  type ProtocolOptions,
} from '../../loadgen/protocols/catalog.ts';
import { PUBLISHER_NAMES, PUBLISHERS } from '../../loadgen/publishers/table.ts';

const ownTarget = z.strictObject({
  protocol: z
    .union([z.enum(PROTOCOL_NAMES), code<ProtocolFactory<ProtocolOptions>>()])
    .describe('How viewers receive.'),
  ...sharedTargetSchema.shape,
  spreadAddresses: z
    .boolean()
    .optional()
    .describe("Share the viewers among all the addresses that a URL's name has at the start. Default true."),
  ...loginKeys,
  ...PROTOCOL_OPTIONS,
});

export const DEFAULT_BODY = '{"seq":{{sequence}},"ts":{{sentAt}}}';

const ownPublish = z.strictObject({
  ...scheduleKeys,
  url: z.string().optional().describe('Where events are sent. Needed unless there is a send function.'),
  send: code<Send>()
    .optional()
    .describe('A function that publishes each event, in place of url. TypeScript scenarios only.'),
  protocol: z
    .enum(PUBLISHER_NAMES)
    .optional()
    .describe("Told from the URL's scheme when left out. Needed for Socket.IO, and for NATS or MQTT over WebSocket."),
  authors: count
    .optional()
    .describe("How many share each topic's rate, each with its own order and {{sequence}}. Default 1."),
  method: z.string().default('POST').describe('The HTTP method.'),
  headers,
  tls: tlsSchema.optional().describe("PEM files, relative to the scenario. A publisher with none uses the target's."),
  auth: authSchema,
  subject: z.string().default('{{topic}}').describe('The NATS subject, MQTT topic or Redis channel.'),
  body: messageText
    .default(DEFAULT_BODY)
    .describe('Each message, with {{sequence}}, {{sentAt}} and {{padding}} filled in.'),
  cues: z
    .array(z.strictObject({ at: startMs, event: pathName.describe('The tag, such as goal.') }))
    .optional()
    .describe('Tags the event that is due nearest to each time. The body has the tag as {{tag}}.'),
  ack: z
    .strictObject({
      sequence: fieldPath.describe('The path in the reply to that number.'),
    })
    .optional()
    .describe('For a target that numbers events itself and says so in its reply.'),
  accepted: z
    .strictObject({ where: matcher.describe('Dotted paths, and the value that the reply must have at each.') })
    .optional()
    .describe('The reply that accepts a publish. Any other is a refusal.'),
  timeout: positiveTimeMs.default(10_000).describe('The longest wait for the target to accept a publish. Default 10s.'),
  ...optionKeysOf(...Object.values(PUBLISHERS)),
});

export const ownScenarioSchema = z.strictObject({
  ...commonKeys,
  target: ownTarget.describe('The system under test: your own (protocol and url), or the bundled one (stack).'),
  publish: ownPublish.optional().describe('The events that the run publishes.'),
  ...partKeys,
  faults: faultsKey<FaultInput<typeof FAULT_KINDS>>(OWN_FAULTS),
  chaos: chaosKey(FAULT_KINDS),
  amplification: amplificationSchema.optional().describe('Count the messages that your system sends for each input.'),
  checks: checksSchema
    .default({})
    .describe('Named checks, which a driver or an audit records. Budgets name them as checks.<name>.'),
  driver: code<DriverFactory>()
    .optional()
    .describe('A function that makes requests and checks by code. TypeScript scenarios only.'),
  audit: code<Auditor>()
    .optional()
    .describe('A function that checks the target once the load is over. TypeScript scenarios only.'),
});

export type OwnScenario = z.output<typeof ownScenarioSchema>;
export type OwnTarget = z.output<typeof ownTarget>;
export type OwnPublish = z.output<typeof ownPublish>;
