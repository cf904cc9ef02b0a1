// biome-ignore-all lint/suspicious/noTemplateCurlyInString: ${NAME} is a scenario's own syntax.
import { createHash } from 'node:crypto';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ENCODINGS } from './secrets.fixture.ts';
import { redactError, Secrets } from './secrets.ts';
import { printOf, TokenSet } from './token-set.ts';
import { watchedTokens } from './watched-tokens.ts';

const madeUp = (seed: unknown) => createHash('sha384').update(String(seed)).digest('base64');

function withVariables(variables: Record<string, string>) {
  const secrets = new Secrets();
  for (const [name, value] of Object.entries(variables)) secrets.addVariable({ name, value });
  return secrets;
}

const KINDS: Record<string, (secrets: Secrets, value: string) => void> = {
  variable: (secrets, value) => secrets.addVariable({ name: 'A', value }),
  credential: (secrets, value) => secrets.addCredential(value),
  'listed token': (secrets, value) => secrets.addListedToken(value),
  'made token': (secrets, value) => secrets.addMadeToken(value),
};

test.each(Object.keys(KINDS))('a %s of any characters is hidden in every encoding, and once is enough', (kind) => {
  const middle = fc.string({ unit: fc.constantFrom(...'aZ09 /+=%41&"\'\\n:é😀'), minLength: 4, maxLength: 30 });
  fc.assert(
    fc.property(middle, (text) => {
      const value = `Q7${text}x9`;
      const secrets = new Secrets();
      KINDS[kind]!(secrets, value);
      for (const [name, encode] of Object.entries(ENCODINGS)) {
        const shown = secrets.redact(`before ${encode(value)} after`);
        expect(shown, name).toMatch(
          /^before (\{"said":"|\{\\"said\\":\\"|said=|Basic |\?state=)*(\[hidden\]|\$\{A\})[\\"}]* after$/,
        );
        expect(secrets.redact(shown), name).toBe(shown);
      }
    }),
    { seed: 1, numRuns: 100 },
  );
});

describe('a value of several lines', () => {
  const lines = ['-----BEGIN MADE-UP KEY-----', madeUp(1), madeUp(2), 'Ab1=', '-----END MADE-UP KEY-----'];
  const { redact } = withVariables({ PEM: `${lines.join('\n')}\n` });

  test('is hidden whole, and a line at a time', () => {
    expect(redact(`got ${lines.join('\n')}!`)).toBe('got ${PEM}!');
    expect(lines.map((line) => redact(`> ${line}`))).toEqual(lines.map(() => '> ${PEM}'));
  });

  test('is hidden when it is cut short, coloured, or wrapped as base64', () => {
    expect(redact(`got ${madeUp(1).slice(0, 20)}...`)).toBe('got ${PEM}...');
    expect(redact('got A\x1b[31mb1= here')).toBe('got ${PEM} here');
    const wrapped = Buffer.from(lines.join('\n')).toString('base64').match(/.{76}/g)!;
    expect(wrapped.map(redact)).toEqual(wrapped.map(() => '[hidden]'));
  });
});

test('what has the look of a credential is hidden, however deep in strings it is', () => {
  const { redact } = new Secrets();
  const nested = (value: string) => JSON.stringify(JSON.stringify(JSON.stringify({ accessToken: value, room: 'a' })));
  expect(redact(nested('hunter22'))).toBe(nested('[hidden]'));
  for (const name of ['api_key', 'apikey', 'X-Amz-Signature', 'db_pass', 'session-id'])
    expect(redact(`?${name}=hunter22&a=1`)).toBe(`?${name}=[hidden]&a=1`);
  expect(redact(`{"vendor_key":"${madeUp(3)}"}`)).toBe('{"vendor_key":"[hidden]"}');
  expect(redact('bad eyJhbGciOiJub25lIn0.eyJzdWIi')).toBe('bad [hidden]');
});

test.each([
  '{"routing_key":"orders.created","partitionKey":"0b9c2f6e-5d1a-4c3b-9e7f-2a1b3c4d5e6f"}',
  '{"key":"score","match_key":"ind-aus","monkey":"george","bypass":"on","compass":12}',
  'ws://127.0.0.1:8080/live?sort_key=time',
  '2000 viewers for 30s: true',
  'Basic authentication failed',
])('%s has no secret, and stays as it is', (text) => {
  expect(
    withVariables({ HOST: '127.0.0.1', PORT: '8080', COUNT: '2000', LENGTH: '30s', CI: 'true' }).redact(text),
  ).toBe(text);
});

test('a small number is a secret under the name of a credential', () => {
  expect(withVariables({ DOOR_PASSWORD: '4711' }).redact('4711 is wrong')).toBe('${DOOR_PASSWORD} is wrong');
});

test("an error's stack and causes are scrubbed with its message", () => {
  const error = new Error('no hunter22', { cause: new AggregateError([new DOMException('bad hunter22')]) });
  redactError(Object.assign(error, { input: 'hunter22' }), withVariables({ A: 'hunter22' }).redact);
  expect(inspect(error, { depth: 9 })).not.toContain('hunter22');
  expect(error.message).toBe('no ${A}');
});

describe('tokens', () => {
  test('are each found among 100,000, and one that was never made is not', () => {
    const secrets = new Secrets();
    const tokenOf = (viewer: number) => `v.${viewer}.${Math.imul(viewer, 0x9e3779b1) >>> 0}`;
    for (let viewer = 0; viewer < 100_000; viewer++) secrets.addMadeToken(tokenOf(viewer));
    for (let viewer = 0; viewer < 100_000; viewer += 997)
      expect(secrets.redact(`bad:${tokenOf(viewer)}.`)).toBe('bad:[hidden].');
    expect(secrets.redact(tokenOf(100_001))).toBe(tokenOf(100_001));
  });

  test('take bounded memory, in which the first and the latest are kept', () => {
    const tokens = new TokenSet(10);
    for (let viewer = 1000; viewer < 2000; viewer++) tokens.add(printOf(`token-${viewer}`)!);
    expect(tokens.size).toBeLessThanOrEqual(30);
    const found = [1000, 1009, 1500, 1990, 1999].map((viewer) => tokens.find(`token-${viewer}`).length);
    expect(found).toEqual([1, 1, 0, 1, 1]);
  });

  test.each([
    [() => Promise.reject(new Error('refused hunter22')), 'refused ${A}'],
    [() => JSON.parse('null').token, 'Cannot read'],
    [() => undefined, 'it returned undefined, and a token is text'],
  ])('from a function that fails name the key and the viewer', async (source, why) => {
    const tokens = watchedTokens(source as () => string, withVariables({ A: 'hunter22' }));
    await expect(tokens(7, 'news')).rejects.toThrow(`target.tokens failed for viewer 7: ${why}`);
  });
});
