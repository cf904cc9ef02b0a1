import dns from 'node:dns';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ALL_SCHEMES } from '../../loadgen/protocols/catalog.ts';
import { spreadOverAddresses } from './endpoints.ts';
import { lookUpHere } from './look-up.ts';

const spread = (url: string[], answers: object[], more = {}, gatewayNames = url.map((text) => text.split('/')[2])) =>
  spreadOverAddresses({ url, schemes: ALL_SCHEMES, ...more }, { gatewayNames, lookUp: async () => answers });
const TWO = [{ addresses: ['127.0.0.10', '127.0.0.9'] }];

describe('spreading', () => {
  test('makes an endpoint of each address, and keeps each URL with its snapshot', async () => {
    const snapshot = { url: ['http://a/', 'http://b/'] };
    const { planned, endpoints } = await spread(['ws://a.test/{{topic}}', 'ws://127.0.0.1:81/'], TWO, { snapshot });
    expect(planned).toMatchObject({
      url: ['ws://a.test/{{topic}}', 'ws://a.test/{{topic}}', 'ws://127.0.0.1:81/'],
      addresses: ['127.0.0.9', '127.0.0.10', undefined],
      snapshot: { url: ['http://a/', 'http://a/', 'http://b/'] },
    });
    expect(endpoints).toEqual([
      { gateway: 0, name: 'a.test (127.0.0.9)' },
      { gateway: 0, name: 'a.test (127.0.0.10)' },
      { gateway: 1 },
    ]);
  });

  test.each([
    ['ws://[::1]:81/', TWO],
    ['ws://{{group}}.test/', TWO],
    ['ws://a.test:{{viewer}}/', TWO],
    ['ws://one.test/', [{ addresses: ['127.0.0.9'] }]],
    ['ws://one-for-each-agent.test/', [{ addresses: ['127.0.0.9'] }, { addresses: ['127.0.0.8'] }]],
  ])('leaves %s as it is', async (url, answers) => {
    const { planned, ...rest } = await spread([url], answers);
    expect(planned).toMatchObject({ url: [url], addresses: [undefined] });
    expect(rest).toEqual({ endpoints: [{ gateway: 0 }], addressesLeftOut: [] });
  });

  test('does not give away the addresses of a secret host', async () => {
    const { endpoints } = await spread(['ws://secret.test/'], TWO, {}, ['url-1']);
    expect(endpoints.map(({ name }) => name)).toEqual(['url-1 (address 1)', 'url-1 (address 2)']);
  });

  test('uses only what every agent has, and says so', async () => {
    const unreached = { family: 6, cause: 'ENETUNREACH' };
    const answers = [{ addresses: ['127.0.0.9', '::1'] }, { agent: 'b', addresses: ['127.0.0.9'], unreached }];
    const { planned, addressesLeftOut } = await spread(['ws://a.test/'], answers);
    expect(planned.addresses).toEqual(['127.0.0.9']);
    expect(addressesLeftOut).toEqual([
      'The IPv6 addresses of a.test: none could be reached on agent b (ENETUNREACH)',
      '1 of the 2 addresses of a.test: not every agent had them',
    ]);
  });

  test('names what does not resolve, and where', async () => {
    await expect(
      spread(['ws://a.test/'], [...TWO, { agent: 'b', addresses: [], failure: 'ENOTFOUND' }]),
    ).rejects.toThrow('The name a.test in target.url does not resolve to a usable address on agent b (ENOTFOUND).');
  });
});

describe('looking up', () => {
  async function lookUp(addresses: string[]) {
    const server = createServer((socket) => socket.destroy());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const lookup = vi.spyOn(dns.promises, 'lookup').mockResolvedValue(addresses.map((address) => ({ address })));
    onTestFinished(() => {
      lookup.mockRestore();
      server.close();
    });
    return lookUpHere({ name: 'a.test', port: server.address().port });
  }

  test('leaves out a family that leads nowhere, and keeps a dead address of the other', async () => {
    expect(await lookUp(['::1', '127.0.0.2', '127.0.0.1'])).toEqual({
      addresses: ['127.0.0.2', '127.0.0.1'],
      unreached: { family: 6, cause: expect.stringMatching(/^E[A-Z]+$/) },
    });
  });

  test("takes localhost's two addresses for one", async () => {
    expect(await lookUp(['::1', '127.0.0.1'])).toEqual({ addresses: ['::1'] });
  });
});
