import { count } from '../../contract/quantity-schemas.ts';
import type { ServedWorkload } from '../../stack-api/workload.ts';
import { aggregator } from './aggregator.ts';
import { audit } from './audit.ts';
import { MAX_BATCH } from './clicks.ts';
import { type CounterDesign, type CounterOptions, design } from './design.ts';
import { driver, type SentClicks } from './driver.ts';
import { doubleCount } from './flaws/double-count.ts';
import { pushEveryClick } from './flaws/push-every-click.ts';
import { intake } from './intake.ts';
import { listener } from './listener.ts';
import { rules, type Total, viewer } from './total.ts';

const batch = count
  .refine((clicks) => clicks <= MAX_BATCH, `the limit is ${MAX_BATCH}`)
  .default(MAX_BATCH)
  .describe(`The clicks in each request. Default ${MAX_BATCH}.`);

export const counter: ServedWorkload<Total, Total, CounterOptions, CounterDesign, SentClicks> = {
  description: 'A live count of clicks, and services that each read every click',
  designViewers: 2000,
  keys: { target: { batch } },
  services: { engine: intake, aggregator, analytics: listener('analytics'), billing: listener('billing') },
  design,
  needsRedis: false,
  latestOnly: true,
  rules,
  viewer,
  requests: ['clicks'],
  driver,
  audit,
  checks: {
    neverBackwards: { kind: 'rule', description: 'No viewer sees a total go down' },
    clicksLogged: { kind: 'rule', description: 'The log has each acknowledged click once' },
    exactTotal: { kind: 'rule', description: "Each link's last total is the sum of its log" },
    servicesReadAll: { kind: 'rule', description: 'Each listening service has counted every click once' },
  },
  flaws: { 'push-every-click': pushEveryClick, 'double-count': doubleCount },
};
