import { expect, test } from 'vitest';
import { tlsAdvice } from './tls-advice.ts';

test.each([
  ['CERT_HAS_EXPIRED', 'Renew it'],
  ['CERT_NOT_YET_VALID', 'clock'],
  ['ERR_TLS_CERT_ALTNAME_INVALID', 'target.tls.serverName'],
  ['UNABLE_TO_VERIFY_LEAF_SIGNATURE', 'target.tls.ca'],
  ['UNABLE_TO_GET_ISSUER_CERT_LOCALLY', 'target.tls.ca'],
  ['SELF_SIGNED_CERT_IN_CHAIN', 'target.tls.ca'],
  ['DEPTH_ZERO_SELF_SIGNED_CERT', 'target.tls.ca'],
  ['ERR_SSL_WRONG_VERSION_NUMBER', 'ws://'],
  ['ERR_SSL_TLSV13_ALERT_CERTIFICATE_REQUIRED', 'target.tls.cert and target.tls.key'],
  ['ERR_SSL_TLSV1_ALERT_UNKNOWN_CA', 'refused the client certificate'],
  ['ERR_SSL_SSLV3_ALERT_HANDSHAKE_FAILURE', 'target.tls.cert'],
  ['ERR_SSL_SSL/TLS_ALERT_HANDSHAKE_FAILURE', 'target.tls.cert'],
])('%s has one piece of advice, with "%s"', (code, words) => {
  expect(tlsAdvice(`post: ${code}.`)).toEqual([expect.stringContaining(words)]);
});

test('other failures have none', () => {
  expect(tlsAdvice('ECONNREFUSED, EPROTOTYPE, HTTP 503, INVALID_CALL')).toEqual([]);
});
