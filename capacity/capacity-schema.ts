import { z } from 'zod';
import { resultSchema } from '../contract/result.ts';

export const CAPACITY_FORMAT_VERSION = 1;

const amount = z.number().nonnegative();
const positive = z.number().positive();
const whole = z.int().positive();
const { verdict, scenario, machine, versions } = resultSchema.shape;

const range = z.object({ low: amount, high: amount });

/** The median and the range of what several trials gave. It is null where it could not be measured. */
const estimate = z
  .object({ value: amount, low: amount, high: amount, trials: whole })
  .refine(({ value, low, high }) => low <= value && value <= high, 'the value is not between low and high')
  .nullable();

/** What one side spends. CPU is in microseconds. */
const costs = z.object({
  /** The CPU of one delivery at the calibration's message size and event rate, with its share of the pings. */
  deliveryUs: estimate,
  /** The extra CPU of a delivery for each 1,000 bytes more. */
  kilobyteUs: estimate,
  /** The CPU of one join. It includes the snapshot where the target has them, since no trial joins without one. */
  joinUs: estimate,
  /** The part of a join that is its snapshot, measured by itself. */
  snapshotUs: estimate,
  /** This is resident memory, which leaves out the kernel's share. */
  memoryPerViewerBytes: estimate,
  idleMemoryBytes: estimate,
});

const calibration = z.object({
  /** One gateway, or one instance of the user's server. */
  target: costs,
  generator: costs,
  /** The TCP payload of one delivery, with its framing and pings. */
  bytesPerDelivery: estimate,
  bytesPerSnapshot: estimate,
  /** The median delivery age and join time with almost no viewers. */
  deliveryDelayMs: estimate,
  joinDelayMs: estimate,
  eventsPerSecond: estimate,
  /** The time that one viewer adds to a gateway's fan-out, by the ages that were seen. */
  fanOutUs: estimate.optional(),
  /** The extra time that the first event on a connection takes. */
  firstEventUs: estimate.optional(),
  /** A delivery's CPU on both sides when busy processes outnumber the cores, as a multiple of the usual. */
  crowding: estimate.optional(),
  /** How long single fan-outs to so many viewers took, as multiples of the usual time. */
  unevenness: z.object({ viewers: amount, factors: z.array(positive) }),
});

const trial = z.object({
  /** The first two are the searches. The others only measure costs, and are not held to the budgets. */
  kind: z.enum(['viewers', 'joinRate', 'idle', 'steady', 'size', 'crowded']),
  viewers: whole,
  /** The peak rate of the fastest group. It is null if a group came all at once. */
  joinsPerSecond: positive.nullable(),
  durationMs: positive,
  verdict,
  /** Whether a time came within a fifth of its budget. */
  close: z.boolean(),
  /** The budgets that it did not keep. */
  missed: z.array(z.string()),
  reasons: z.array(z.string()),
  ageP50Ms: amount.nullable(),
  ageP99Ms: amount.nullable(),
  joinP99Ms: amount.nullable(),
  /** The folder of its result and reports, relative to this file. */
  folder: z.string(),
});

/** What ended a search. Unless it was the target, the answer is only "at least". */
const limit = z.object({
  by: z.enum(['target', 'generator', 'machine', 'ceiling', 'unfinished']),
  /** The lowest load that was tried and did not hold. */
  at: whole.nullable(),
  reasons: z.array(z.string()),
});

/** What the user says of the deployment. A price is null unless it was given. */
const deployment = z.object({
  audience: whole,
  headroom: amount.lt(1),
  zones: z.int().min(2),
  gatewayMemoryBytes: positive,
  gatewayBytesPerSecond: positive,
  hoursPerMonth: positive,
  prices: z.object({ coreHour: amount.nullable(), gigabyteHour: amount.nullable(), gigabyteSent: amount.nullable() }),
  currency: z.string().min(1).max(16).optional(),
});

/** The most viewers that one resource allows a gateway. */
const bound = z.object({
  resource: z.enum(['cpu', 'bandwidth', 'memory', 'measuredViewers', 'measuredJoins']),
  viewers: amount,
  note: z.string(),
  /** What goes wrong in the model with more viewers: a budget is missed, joins queue, or events do. */
  cause: z.enum(['budget', 'joins', 'events']).optional(),
  /** The budget that is missed. */
  rule: z.string().optional(),
});

const fleet = z.object({
  survives: z.enum(['nothing', 'gateway', 'zone']),
  gateways: whole,
  /** How many of them it can lose. */
  spare: z.int().nonnegative(),
  cores: amount.nullable(),
  memoryBytes: amount.nullable(),
  /** The cost of those resources that have a price. */
  monthlyCost: amount.nullable(),
  /** The same fleet at the two ends of the model's range. */
  range: z.object({ gateways: range, monthlyCost: range.nullable() }).optional(),
  /** The whole audience on this fleet in the model, with the spare gateways killed. */
  modelled: z
    .object({ ageP99Ms: amount.nullable(), backP99Ms: amount.nullable(), missed: z.array(z.string()) })
    .nullable(),
});

/** The figure that sets the tightest bound, for each number of viewers on a gateway. */
const bindingCurve = z.object({
  title: z.string(),
  /** As a budget names it, if it is a figure of a result. */
  path: z.string().optional(),
  unit: z.enum(['ms', 'share', 'bytes', 'count']),
  limit: amount,
  points: z.array(z.object({ viewers: positive, value: amount })),
});

const plan = z.object({
  /** The deployment that was planned for. The key's name is part of format 1. */
  wishes: deployment,
  /** The tightest bound comes first. */
  bounds: z.array(bound).min(1),
  /** The tightest bound at the two ends of the model's range. */
  limitRange: range.optional(),
  /** The tightest bound, less the headroom. */
  viewersPerGateway: positive,
  /** The fewest gateways that hold the budgets, with no headroom: at the median costs, and at each end of the range. */
  fewestGateways: z.object({ low: whole, value: whole, high: whole }),
  fleets: z.array(fleet).min(1),
  /**
   * The most viewers that each gateway of a large fleet may have, if losing one of `zones` is to miss no budget. It is
   * null if even nearly empty gateways miss some. `missed` lists the budgets that more viewers miss.
   */
  zoneLoss: z.object({ zones: whole, viewers: positive.nullable(), missed: z.array(z.string()) }).optional(),
  bytesPerSecond: amount.nullable(),
  /** How many machines like the one that calibrated a real test of the whole audience would take. */
  generatorMachines: whole.nullable(),
  /** The modelled times for each number of viewers on a gateway that has a core to itself. */
  curve: z.array(
    z.object({ viewers: positive, ageP50Ms: amount, ageP99Ms: amount, joinP99Ms: amount.nullable().optional() }),
  ),
  binding: bindingCurve.optional(),
  /** The measured and modelled p99 ages of the largest trial that held. The model was calibrated on that trial too. */
  fit: z.object({ measuredMs: positive, modelledMs: positive }).nullable(),
  unknown: z.array(z.string()),
  assumptions: z.array(z.string()),
  leftOut: z.array(z.string()),
});

export const capacitySchema = z.object({
  formatVersion: z.literal(CAPACITY_FORMAT_VERSION),
  /** false while the search goes on, and after an interrupt. */
  finished: z.boolean(),
  /** The largest audience that held every time that it was tried. null if none did. */
  maxViewers: whole.nullable(),
  viewersLimit: limit,
  /** Joins a second, for a crowd of `joinCrowd`. */
  maxJoinRate: whole.nullable(),
  joinRateLimit: limit,
  joinCrowd: whole.nullable(),
  trials: z.array(trial),
  calibration,
  conditions: z.object({
    /** The number of gateways, or of instances of the user's server. */
    gateways: whole,
    protocol: z.string(),
    loopback: z.boolean(),
    tls: z.boolean(),
    /** Where the target's CPU and memory came from. */
    meter: z.enum(['bundled', 'pid', 'prometheus', 'components']).nullable(),
    /** The scenario's components whose CPU and memory were added up as the target's. */
    components: z.array(z.string()).optional(),
    startedAt: z.string(),
  }),
  plan: plan.nullable(),
  scenario,
  machine,
  versions,
});

export type Capacity = z.infer<typeof capacitySchema>;
export type Calibration = z.infer<typeof calibration>;
export type Costs = z.infer<typeof costs>;
export type Estimate = NonNullable<z.infer<typeof estimate>>;
export type Trial = z.infer<typeof trial>;
export type Limit = z.infer<typeof limit>;
export type Deployment = z.infer<typeof deployment>;
export type Bound = z.infer<typeof bound>;
export type BindingCurve = z.infer<typeof bindingCurve>;
export type Range = z.infer<typeof range>;
export type Fleet = z.infer<typeof fleet>;
export type CapacityPlan = z.infer<typeof plan>;
