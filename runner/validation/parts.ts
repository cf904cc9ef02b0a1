import type { DeclaredComponent } from '../../contract/component-schema.ts';
import type { FaultSpec } from '../../contract/fault-schema.ts';
import { suggestName } from '../../contract/nearest-name.ts';
import { drawableKinds } from '../../faults/chaos.ts';
import { componentsNamed } from '../../faults/component.ts';
import type { KeyedKind } from '../../faults/fault-kind.ts';
import type { Address } from '../../faults/proxy/tcp-proxy.ts';
import { isLoopback } from '../agents/loopback.ts';
import { componentsIn, DRIVING_KEYS, missingCommands, ownCatalog, readAddress } from '../components/declared-parts.ts';
import type { OwnScenario } from '../targets/own-scenario.ts';
import { LIMITS } from './limits.ts';
import { type Problem, problemAt, textsIn } from './problem.ts';
import { urlProblems } from './requests.ts';

/** The run's own processes and logs have these names. */
const RESERVED = /^(?:generator|faults|worker-\d+)$/i;
const NEEDS = { kill: 'start', stop: 'start', pause: 'resume', resume: 'pause' } as const;

/** The paths are within the component. */
function* componentProblems(declared: DeclaredComponent): Generator<Problem> {
  const { run, ready, env = {} } = declared;
  const driving = DRIVING_KEYS.filter((key) => declared[key] !== undefined);
  if (run !== undefined) {
    for (const key of driving) yield problemAt(key, 'does not go with run: the run itself stops and starts this one');
  } else {
    for (const [key, other] of Object.entries(NEEDS) as [keyof typeof NEEDS, 'start'][])
      if (declared[key] && !declared[other]) yield problemAt(key, `needs ${other} beside it`);
    if (declared.start && !declared.kill && !declared.stop)
      yield problemAt('start', 'only follows kill or stop: for a component that the run should start, use run');
    for (const key of ['env', 'cwd'] as const)
      if (declared[key] !== undefined && driving.length === 0)
        yield problemAt(key, 'would be ignored, as there is no command');
  }
  if (Object.keys(declared).length === 0) yield problemAt([], 'is empty: give run, kill and start, pid or metrics');
  if (declared.readyTimeout !== undefined && ready === undefined) yield problemAt('readyTimeout', 'needs ready');
  if ((declared.readyTimeout ?? 0) > LIMITS.durationMs) yield problemAt('readyTimeout', 'the limit is 7 days');
  if (ready !== undefined) yield* urlProblems(['ready'], ready, ['http', 'https', 'tcp']);
  if (ready !== undefined && /^tcp:/i.test(ready) && URL.parse(ready)?.port === '')
    yield problemAt('ready', 'needs a port, as in tcp://127.0.0.1:6379');
  for (const name of Object.keys(env))
    if (!/^[^=\0]+$/.test(name)) yield problemAt(['env', name], 'is not the name of an environment variable');
  for (const [path, text] of textsIn(declared, [])) if (text.includes('\0')) yield problemAt(path, 'holds a NUL');
}

const isLocal = ({ host }: Address): boolean =>
  host === '::' || isLoopback(`tcp://${host.includes(':') ? `[${host}]` : host}`);

/** Whether a connection to `dialled` comes to a proxy that listens on `listen`. */
function leadsTo(dialled: Address | undefined, listen: Address | undefined): boolean {
  if (dialled === undefined || dialled.port !== listen?.port) return false;
  const isVague = [dialled, listen].some(({ host }) => /^(?:localhost|0\.0\.0\.0|::)$/i.test(host));
  return dialled.host === listen.host || (isVague && isLocal(dialled) && isLocal(listen));
}

function* proxyProblems(scenario: OwnScenario): Generator<Problem> {
  const proxies = Object.entries(scenario.proxies ?? {}).map(([name, { listen, to }]) => ({
    name,
    listen: readAddress(listen),
    to: readAddress(to),
  }));
  const proxyAt = (address: Address | undefined) => proxies.find(({ listen }) => leadsTo(address, listen));
  for (const proxy of proxies) {
    const at = (key: string, message: string): Problem => problemAt(['proxies', proxy.name, key], message);
    for (const key of ['listen', 'to'] as const)
      if (proxy[key] === undefined) yield at(key, 'must be host:port or a port, such as 127.0.0.1:6379');
    const first = proxyAt(proxy.listen) ?? proxy;
    if (first !== proxy) yield at('listen', `the proxy "${first.name}" listens there already`);
    let reached = proxyAt(proxy.to);
    for (let hops = 0; reached && reached !== proxy && hops < proxies.length; hops++) reached = proxyAt(reached.to);
    if (reached === proxy) yield at('to', 'leads back to this proxy itself: give the address of the real server');
  }
  for (const { name, declared } of componentsIn(scenario)) {
    const proxy = proxyAt(readAddress(/^tcp:\/\/([^/]*)/i.exec(declared.ready ?? '')?.[1] ?? ''));
    if (proxy === undefined) continue;
    const message = `is the proxy "${proxy.name}", which always accepts: give the component's own port`;
    yield problemAt(['components', name, 'ready'], message);
  }
}

function* chaosProblems(scenario: OwnScenario): Generator<Problem> {
  if (scenario.chaos === undefined) return;
  const drawable = drawableKinds(ownCatalog(scenario));
  if (drawable.length === 0)
    return yield problemAt(
      'chaos',
      'has nothing to draw from: declare proxies, or components that have run or commands',
    );
  for (const [index, key] of (scenario.chaos.kinds ?? []).entries())
    if (!drawable.includes(key))
      yield problemAt(
        ['chaos', 'kinds', index],
        `nothing that is declared can take a ${key}: choose from ${drawable.join(', ')}`,
      );
}

/** What is wrong with a scenario's `components`, `proxies` and `chaos`. */
export function* partProblems(scenario: OwnScenario): Generator<Problem> {
  for (const key of ['components', 'proxies'] as const)
    if (Object.keys(scenario[key] ?? {}).length > LIMITS[key])
      return yield problemAt(key, `the limit is ${LIMITS[key]}`);
  for (const { name, declared } of componentsIn(scenario)) {
    if (RESERVED.test(name))
      yield problemAt(['components', name], 'is a name that the run itself uses: choose another');
    for (const { path, message } of componentProblems(declared))
      yield problemAt(['components', name, ...path], message);
  }
  yield* proxyProblems(scenario);
  yield* chaosProblems(scenario);
}

/** What is wrong with a fault on the scenario's components or proxies. The path is within the fault. */
export function ownFaultProblem(
  scenario: OwnScenario,
  fault: FaultSpec,
  { key, kind }: KeyedKind,
): Problem | undefined {
  if (kind.on === 'links')
    return fault.which === undefined || fault.which === 'all'
      ? undefined
      : problemAt('which', 'means nothing to a proxy: name it with on');
  const all = componentsIn(scenario);
  if (all.length === 0) return problemAt(key, 'needs a component: declare it under components, or use run or http');
  const words = [fault[key] as string | string[]].flat();
  const unknown = words.find((word) => componentsNamed(all, word).length === 0);
  const names = [...new Set(all.flatMap(({ name, kind }) => [name, kind]))];
  if (unknown !== undefined)
    return problemAt(key, `there is no component "${unknown}": ${suggestName(unknown, names)}`);
  const named = componentsNamed(all, words);
  if (typeof fault.which === 'number' && fault.which > named.length)
    return problemAt('which', `is ${fault.which}, but ${key} names only ${named.length}`);
  for (const { name, declared } of typeof fault.which === 'number'
    ? named.slice(fault.which - 1, fault.which)
    : named) {
    const missing = missingCommands(key, declared);
    if (missing.length > 0)
      return problemAt(
        key,
        `the run has no way to do that to "${name}": give that component run, or ${missing.join(' and ')}`,
      );
  }
  return undefined;
}
