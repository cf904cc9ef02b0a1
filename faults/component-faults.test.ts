import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { ComponentLog } from '../runner/components/component-log.ts';
import { ComponentProcess } from '../runner/components/component-process.ts';
import { Supervisor } from '../runner/processes/supervisor.ts';
import { plan, running } from './faults.fixture.ts';

/** Real processes that answer each message, and a history of their starts and ends. */
async function start(...names: string[]) {
  const supervisor = new Supervisor();
  const history: string[] = [];
  const children = new Map();
  const components = names.map(
    (name) =>
      new ComponentProcess({
        name,
        log: ComponentLog.in(supervisor.scratchDir(), name),
        onCrash: () => history.push(`${name} crashed`),
        spawn() {
          const script = 'process.on("message", (m) => process.send(m)).send("ready")';
          const child = supervisor.spawn(process.execPath, ['-e', script], {
            stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
          });
          children.set(name, child);
          return child.on('exit', (_, signal) => history.push(`${name} ${signal}`));
        },
        ready: (child) => once(child, 'message').then(() => void history.push(`${name} up`)),
      }),
  );
  onTestFinished(() => supervisor.close());
  await Promise.all(components.map((component) => component.start()));
  history.length = 0;
  const ask = (name: string) => {
    children.get(name).send('there?');
    return once(children.get(name), 'message').then(() => history.push(`${name} answered`));
  };
  return { components, history, ask };
}

test('kill crashes the chosen process, and is healed only once it serves again', async () => {
  const { components, history } = await start('gateway-1', 'gateway-2', 'engine');
  const { fault } = plan([{ kill: 'gateway', which: 2, for: '1s' }], { components });
  expect(fault.name).toBe('kill gateway-2');
  await fault.apply(running);
  expect(history).toEqual(['gateway-2 SIGKILL']);
  await fault.heal();
  expect(history).toEqual(['gateway-2 SIGKILL', 'gateway-2 up']);
});

test('a kill that partly fails is not applied, and starts only what it stopped', async () => {
  const { components, history } = await start('nats-1', 'nats-2');
  await components[0].stop('SIGTERM');
  const { fault } = plan([{ kill: 'nats', which: 'all', for: '1s' }], { components });
  await expect(fault.apply(running)).rejects.toThrow('nats-1 is not running');
  await fault.heal();
  expect(history).toEqual(['nats-1 SIGTERM', 'nats-2 SIGKILL', 'nats-2 up']);
});

test('a paused process answers only after the healing', async () => {
  const { components, history, ask } = await start('engine', 'gateway-1');
  const { fault } = plan([{ pause: 'engine', for: '1s' }], { components });
  await fault.apply(running);
  const answered = ask('engine');
  for (let round = 0; round < 20; round++) await ask('gateway-1');
  expect(history).not.toContain('engine answered');
  await fault.heal();
  await answered;
});

test('a rolling restart never has two gateways down, and ends with the last one coming back', async () => {
  const { components, history } = await start('gateway-1', 'gateway-2', 'gateway-3');
  const { fault } = plan([{ rollingRestart: 'gateway', for: '20ms' }], { components });
  await fault.apply(running);
  expect(history.at(-1)).toBe('gateway-3 SIGTERM');
  await fault.heal();
  expect(history).toEqual(components.flatMap(({ name }) => [`${name} SIGTERM`, `${name} up`]));
});

test('a rolling restart that is cut short leaves every gateway up', async () => {
  const { components, history } = await start('gateway-1', 'gateway-2');
  const { fault } = plan([{ rollingRestart: 'gateway', for: '600s' }], { components });
  const stop = new AbortController();
  const applied = fault.apply(stop.signal);
  stop.abort();
  await applied;
  await fault.heal();
  expect(components.map((component) => component.pid())).not.toContain(undefined);
  expect(history).not.toContain('gateway-2 SIGTERM');
});

test('a second fault on a component is not applied, and does not heal the first', async () => {
  const { components, history } = await start('engine');
  const kill = { kill: 'engine', for: '5s' };
  const [first, second, third] = plan([kill, kill, kill], { components }).faults;
  await first.apply(running);
  await expect(second.apply(running)).rejects.toThrow('"kill engine" was not over yet');
  await second.heal();
  expect(history).toEqual(['engine SIGKILL']);
  await first.heal();
  await third.apply(running);
});

test('the seed chooses the component where the fault names none', () => {
  const components = ['gateway-1', 'gateway-2', 'gateway-3'].map((name) => ({ name, kind: 'gateway' }));
  const names = () =>
    Array.from({ length: 12 }, (_, seed) => plan([{ kill: 'gateway', for: '1s' }], { components, seed }).fault.name);
  expect(new Set(names()).size).toBe(3);
  expect(names()).toEqual(names());
});
