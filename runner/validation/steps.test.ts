import { expect, test } from 'vitest';
import { load, ownWith, refusal, save } from '../scenario-file/scenario-file.fixture.ts';

const LOGIN = '{ http: { url: "http://127.0.0.1/login" }, capture: { ticket: a } }';
const withAccounts = (...lines: string[]) =>
  ownWith(`accounts: ${save({ 'accounts.csv': 'email,pw\na@x,hunter2\n' })}`, ...lines);

test.each([
  [[`steps: [${LOGIN}]`, 'headers: { a: "{{ticket}}" }'], 'put connect after the step that captures it'],
  [[`steps: [${LOGIN}, connect]`, 'subscribe: "{{tiket}}"'], 'did you mean {{ticket}}?'],
  [[`steps: [{ send: "{{ticket}}" }, ${LOGIN}]`], 'no earlier step captures it'],
  [['steps: [{ send: a }, connect]'], 'needs a connection'],
  [['steps: [connect, connect]'], 'more than once'],
  [['steps: [conect]'], 'connect'],
  [['steps: [{ send: a, expect: { b: 1 } }]'], 'a step has one of'],
  [['steps: [{ expect: { b: 1 }, capture: { viewer: a } }]'], 'already has a meaning'],
  [['steps: [{ name: a, send: a }, { name: a, send: b }]'], 'already named "a"'],
  [['steps: [{ http: { url: "ws://127.0.0.1" } }]'], 'must start with http://'],
  [['subscribe: "{{account.email}}"'], 'needs target.accounts'],
  [['replies: [{ to: {}, send: a }]'], 'would match every message'],
])('refuses %j', async (lines, problem) => {
  expect((await refusal(ownWith(...lines))).join()).toContain(problem);
});

test('other protocols take steps only before connect', async () => {
  const sse = (line: string) => ownWith(line).replace('websocket', 'sse').replace('ws://', 'http://');
  expect((await refusal(sse(`steps: [${LOGIN}]`))).join()).toContain('write "- connect" after it');
  await load(sse(`steps: [${LOGIN}, connect]`));
});

test('columns are checked against the file', async () => {
  expect((await refusal(withAccounts('subscribe: "{{account.emial}}"'))).join()).toContain('did you mean "email"?');
  expect((await refusal(withAccounts())).join()).toContain('would be ignored');
  const { redact, shown } = await load(withAccounts('subscribe: { password: "{{account.pw}}" }'));
  expect(redact('a@x hunter2')).toBe('a@x [hidden]');
  expect(JSON.stringify(shown)).toContain('{{account.pw}}');
});

test('a login may capture {{token}}, and a budget may name its step', async () => {
  const text = ownWith(`steps: [${LOGIN.replace('ticket', 'token')}, connect]`, 'headers: { a: "{{token}}" }');
  await load(`${text}budgets: ["requests.step-1.latency.p99 < 1s"]`);
  expect((await refusal(`${text}budgets: ["requests.step-2.failed < 1"]`)).join()).toContain('step-1');
});
