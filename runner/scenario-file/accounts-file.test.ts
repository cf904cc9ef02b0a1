import { expect, test } from 'vitest';
import { accountsFor, readAccounts, secretsOf } from './accounts-file.ts';
import { save } from './scenario-file.fixture.ts';

const read = (content: string | Uint8Array) => readAccounts(save({ 'accounts.csv': content }));
const PLAIN = 'email,pw\nå@x,"a,""b;"\nb@x,007\n';
const UTF_16 = Buffer.from('\ufeffemail\tpw\r\nå@x\t"a,""b;"\r\nb@x\t007', 'utf16le');

test.each([
  ['commas', PLAIN],
  ['a byte order mark and mixed line ends', `\ufeff${PLAIN.replace('\n', '\r\n')}`],
  ['semicolons', 'email;pw\nå@x;"a,""b;"\nb@x;007\n'],
  ["Excel's first line", 'sep=;\r\nemail;pw\r\nå@x;"a,""b;"\r\nb@x;007\r\n'],
  ['blank lines and spaces', '\n\n"email" , pw\n\nå@x, "a,""b;"\n,\n b@x ,007,\n  \n'],
  ['UTF-16', UTF_16],
  ['big-endian UTF-16', Buffer.from(UTF_16).swap16()],
])('reads a file with %s', (_name, content) => {
  const { columns, rows } = read(content);
  expect([columns, ...rows.map((row) => row.slice(0, 2))]).toEqual([
    ['email', 'pw'],
    ['å@x', 'a,"b;'],
    ['b@x', '007'],
  ]);
});

test.each([
  ['email,pw\n', 'then a line for each account'],
  ['email,pw\na,hunter2\nb,hunter2,2\n', 'line 3 has 3 values, and line 1 names 2 columns'],
  ['email,pw\na,"hunter2\n', 'is not CSV'],
  ['Accounts,\nemail,pw\na,hunter2\n', 'the names come first'],
  ['pw,pw\na,hunter2\n', 'column 2 has the same name'],
  [Buffer.from('email,pw\nå,hunter2\n', 'latin1'), 'save it as "CSV UTF-8"'],
])('refuses %j without quoting it', (content, problem) => {
  expect(read(content)).toContain(problem);
  expect(read(content)).not.toContain('hunter2');
});

test('every column is secret, but for those that say who a viewer is', () => {
  expect(secretsOf(read('E-mail,user_id,Kennwort\na,b,c\n'))).toEqual(['c']);
});

test('too few accounts are refused unless they may be shared, and with churn each seat has its own', () => {
  const file = save({ 'accounts.csv': 'name\na\nb\nc\nd\ne\n' });
  expect(() => accountsFor(file, [{ count: 6 }], undefined)).toThrow('only 5 of the 6 viewers');
  expect(accountsFor(file, [{ count: 6 }], true).rows).toHaveLength(5);
  expect(accountsFor(file, [{ count: 2, churn: 1000 }], undefined).rows).toHaveLength(4);
});
