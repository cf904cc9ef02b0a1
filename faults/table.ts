import { FAULT_KINDS, type FaultKind, type FaultSpec } from '../contract/fault-schema.ts';
import { formatBytes, formatMs, formatShare } from '../contract/format.ts';
import { deriveSeed } from '../contract/random.ts';
import type { Component } from '../contract/stack.ts';
import { delay } from './delay.ts';
import { double } from './double.ts';
import { drop } from './drop.ts';
import type { FaultAction } from './fault.ts';
import { kill } from './kill.ts';
import { linkFault } from './link-fault.ts';
import { type MessagePicker, messagePicker } from './message-picker.ts';
import { partition } from './partition.ts';
import { pause } from './pause.ts';
import type { Trouble } from './proxy/trouble.ts';
import type { UpstreamLink } from './proxy/upstream-link.ts';
import { reset } from './reset.ts';
import { rollingRestart } from './rolling-restart.ts';
import { swap } from './swap.ts';
import { throttle } from './throttle.ts';

type OnLinks = (links: readonly UpstreamLink[], spec: FaultSpec, seed: number) => FaultAction;

/** What a kind of fault acts on, and how it is made from the subjects that were chosen for it. */
export type FaultMaker =
  | { readonly on: 'components'; make(components: readonly Component[], spec: FaultSpec): FaultAction }
  | { readonly on: 'links'; readonly make: OnLinks }
  | { readonly on: 'anything' };

function onMessages(kind: 'drop' | 'double' | 'swap', trouble: (picks: MessagePicker) => Trouble): FaultMaker {
  const make: OnLinks = (links, spec, seed) =>
    linkFault(`${kind} ${formatShare(spec[kind]!)}`, links, ({ name }) =>
      trouble(messagePicker(spec[kind]!, deriveSeed(seed, name))),
    );
  return { on: 'links', make };
}

export const FAULTS: Readonly<Record<FaultKind, FaultMaker>> = {
  kill: { on: 'components', make: kill },
  pause: { on: 'components', make: pause },
  rollingRestart: { on: 'components', make: (gateways, spec) => rollingRestart(gateways, spec.for) },
  delay: {
    on: 'links',
    make: (links, spec) => linkFault(`delay ${formatMs(spec.delay!)}`, links, () => delay(spec.delay!)),
  },
  throttle: {
    on: 'links',
    make: (links, spec) =>
      linkFault(`throttle ${formatBytes(spec.throttle!)}/s`, links, () => throttle(spec.throttle!)),
  },
  reset: { on: 'links', make: reset },
  partition: { on: 'links', make: (links) => linkFault('partition', links, partition) },
  drop: onMessages('drop', drop),
  double: onMessages('double', double),
  swap: onMessages('swap', swap),
  run: { on: 'anything' },
  http: { on: 'anything' },
};

export function kindOf(spec: FaultSpec): FaultKind {
  return FAULT_KINDS.find((kind) => spec[kind] !== undefined)!;
}
