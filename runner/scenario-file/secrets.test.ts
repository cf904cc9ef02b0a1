// biome-ignore-all lint/suspicious/noTemplateCurlyInString: ${NAME} is a scenario's own syntax.
import { afterEach, describe, expect, test, vi } from 'vitest';
import { loadScenario } from '../../cli/scenarios.ts';
import { load, OWN, ownWith, refusal, save } from './scenario-file.fixture.ts';

afterEach(() => void vi.unstubAllEnvs());

function stub(variables: Record<string, string>) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
}

describe('a value from the environment', () => {
  test('runs, is shown as its name, and is scrubbed in any encoding', async () => {
    stub({ ROOM: 'blue room/7' });
    const { scenario, shown, redact } = await load(OWN.replace('/live', '/${ROOM}'));
    expect(scenario.target).toMatchObject({ url: ['ws://127.0.0.1:8080/blue room/7'] });
    expect(shown.target).toMatchObject({ url: ['ws://127.0.0.1:8080/${ROOM}'] });
    expect(redact('blue room/7, blue%20room%2F7, blue+room%2F7')).toBe('${ROOM}, ${ROOM}, ${ROOM}');
    expect(redact('GET /blue%20room/7')).toBe('GET /${ROOM}');
    expect(redact(redact('blue room/7'))).toBe('${ROOM}');
  });

  test('cannot change the structure of the file or of a message, and is not filled in again', async () => {
    stub({ ODD: '", admin: true }\nseed: 9 ${HOME}' });
    const { scenario } = await load(ownWith('subscribe: { room: "${ODD}", price: "$${ODD}" }'));
    expect(scenario.seed).toBe(1);
    expect(scenario.target).toMatchObject({ subscribe: [JSON.stringify({ room: process.env.ODD, price: '${ODD}' })] });
  });

  test('is shown where it is a number, a choice or a budget', async () => {
    stub({ COUNT: '2000', YES: 'true', P99: '250ms' });
    const text = ownWith('compress: ${YES}').replace('100', '"${COUNT}"').replace('30s', '${UNSET_TIME:-20s}');
    const { shown, redact } = await load(`${text}budgets:\n  - deliveryAge.p99 < \${P99}`);
    expect(shown).toMatchObject({
      duration: 20_000,
      viewers: [{ count: 2000 }],
      target: { compress: true },
      budgets: ['deliveryAge.p99 < 250ms'],
    });
    expect(redact('2000 viewers, true, 250ms')).toBe('2000 viewers, true, 250ms');
  });

  test('as short as 1 is scrubbed only where it was used', async () => {
    stub({ N: '1' });
    const { redact } = await load(OWN.replace('/live', '/room-${N}'));
    expect(redact('1 of 100 failed at ws://127.0.0.1:8080/room-1')).toBe(
      '1 of 100 failed at ws://127.0.0.1:8080/room-${N}',
    );
  });

  test('that is a URL has its host and password scrubbed too', async () => {
    stub({ FEED: 'ws://amy:hunter22@feed.invalid:81/live' });
    const { redact } = await load(OWN.replace('ws://127.0.0.1:8080/live', '${FEED}'));
    expect(redact('ENOTFOUND feed.invalid; hunter22 is wrong')).toBe('ENOTFOUND ${FEED}; [hidden] is wrong');
  });

  test('is in no error message', async () => {
    stub({ SECRET: 'hunter22', EMPTY: '' });
    const text = ownWith('tokens: ${SECRET}', 'headers: { a: "{{token}}", b: "${EMPTY}", c: "${SECRT}" }')
      .replace('30s', '${SECRET}')
      .replace('websocket', '${SECRET}')
      .replace('steady', '"${SECRET}"');
    const message = (await refusal(`${text}budgets:\n  - slowDrops < \${SECRET}`)).join('\n');
    expect(message).not.toContain('hunter22');
    expect(message).toContain(':1: duration: with ${SECRET} filled in, it is not a time');
    expect(message).toContain('EMPTY is empty');
    expect(message).toContain('SECRT is not set: did you mean SECRET?');
    expect(message).toContain('viewers.0.name: is in every result');
  });

  test("cannot be a request's name, by which the result is keyed", async () => {
    stub({ NAME: 'search' });
    const text = `${OWN}requests:\n  - { name: "\${NAME}", url: "http://127.0.0.1:8080/", rate: 1/s }`;
    expect((await refusal(text)).join()).toContain('requests.0.name: is in every result');
  });

  test('that TypeScript reads, itself or through an import, is kept out too', async () => {
    stub({ ROOM: 'blue-room', LATER: 'read-in-a-function', COUNT: '1' });
    const file = save({
      'feed.ts': `import { room } from './room.ts';
        export default {
          duration: '1s',
          target: { protocol: 'websocket', url: 'ws://127.0.0.1:1/' + room, maxSilence: '1s', decode: () => process.env.LATER },
          viewers: [{ name: 'all', count: Number(process.env.COUNT) }],
        };`,
      'room.ts': 'export const { ROOM: room } = process.env;',
    });
    const environment = process.env;
    const { shown, redact } = await loadScenario(file);
    expect(shown).toMatchObject({ target: { url: ['ws://127.0.0.1:1/${ROOM}'] }, viewers: [{ count: 1 }] });
    expect(redact(`blue-room read-in-a-function 1 ${process.env.PATH}`)).toBe(
      `\${ROOM} \${LATER} 1 ${process.env.PATH}`,
    );
    expect(process.env).toBe(environment);
  });
});

describe('a credential written in the file', () => {
  test('is blanked in what is shown, and scrubbed from other text', async () => {
    const text = `${ownWith(
      'headers: { Authorization: Bearer s3cret-01, Cookie: "a=s3cret-02; b=2", Accept: application/json }',
      'auth: { anything: s3cret-03 }',
      `subscribe: [{ room: news, apiKey: s3cret-04 }, '{"access_token": "s3cret-05"}']`,
    )
      .replace('websocket', 'socket.io')
      .replace('ws://127.0.0.1:8080/live', 'ws://amy:s3cret-06@127.0.0.1/live?room=news&token=s3cret-07')}faults:
  - { at: 1s, run: [tool, --password, s3cret-08, --api-key=s3cret-09, -H, "X-Auth-Token: s3cret-10", edge-1] }
  - { at: 1s, run: [sh, -c, "tool --token s3cret-11 edge-2"] }
  - { at: 1s, http: { url: "http://127.0.0.1/", body: "password=s3cret-12&x=1" } }
`;
    const { shown, redact } = await load(text);
    expect(JSON.stringify(shown)).not.toContain('s3cret');
    expect(JSON.stringify(shown)).toMatch(/room=news.*edge-1.*edge-2/);
    for (const secret of text.match(/s3cret-\d+/g)!) expect(redact(`refused ${secret}.`)).toBe('refused [hidden].');
    expect(redact('application/json for news')).toBe('application/json for news');
  });

  test("viewers' tokens are scrubbed, and the placeholder for them is shown", async () => {
    const text = ownWith('tokens: t.txt', 'headers: { Authorization: "Bearer {{token}}" }');
    const { shown, redact } = await loadScenario(save({ 'feed.yaml': text, 't.txt': 'abc.def.1\r\nq+r/s==\r\n' }));
    expect(shown.target).toMatchObject({ headers: { Authorization: 'Bearer {{token}}' } });
    expect(redact('/t/abc.def.1 and "q+r/s==" and ?t=q%2Br%2Fs%3D%3D')).toBe(
      '/t/[hidden] and "[hidden]" and ?t=[hidden]',
    );
  });

  test('is found in JSON inside a string, and a private key is found in its file', async () => {
    const subscribe = JSON.stringify({ data: JSON.stringify({ routing_key: 'orders', token: 's3cret/01' }) });
    const text = ownWith(`subscribe: '${subscribe}'`, 'tls: { cert: c.pem, key: k.pem }').replace('ws:', 'wss:');
    const file = save({ 'feed.yaml': text, 'c.pem': 'certificate', 'k.pem': 'first-line\nsecond-line\n' });
    const { shown, redact } = await loadScenario(file);
    expect(shown.target).toMatchObject({ subscribe: [subscribe.replace('s3cret/01', '[hidden]')] });
    expect(redact('s3cret\\/01, second-line, orders, certificate')).toBe('[hidden], [hidden], orders, certificate');
  });

  test('is not quoted by a syntax error or a --set', async () => {
    expect((await refusal(ownWith('headers: { a: "s3cret" s3cret'))).join()).not.toContain('s3cret');
    expect((await refusal(OWN, { set: ['target.heders.a=s3cret'] })).join()).not.toContain('s3cret');
  });
});
