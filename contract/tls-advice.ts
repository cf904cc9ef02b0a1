/** What to do about a TLS handshake that failed, by Node's code for the error. */

/** `tls` is the scenario key that holds the settings, such as `target.tls`. */
const ADVICE: readonly (readonly [codes: RegExp, advice: (tls: string) => string])[] = [
  [
    /CERT_HAS_EXPIRED/,
    () => "The server's certificate, or one in its chain, has expired. Renew it, or correct this machine's clock.",
  ],
  [
    /CERT_NOT_YET_VALID/,
    () => "The server's certificate is not valid yet. Check its start date, and this machine's clock.",
  ],
  [
    /ERR_TLS_CERT_ALTNAME_INVALID|HOSTNAME_MISMATCH|IP_ADDRESS_MISMATCH/,
    (tls) =>
      `The server's certificate is for another name. Use a name that it lists in the URL, or give that name in ${tls}.serverName.`,
  ],
  [
    /DEPTH_ZERO_SELF_SIGNED_CERT/,
    (tls) => `The server's certificate is self-signed. To trust it, name its PEM file in ${tls}.ca.`,
  ],
  [
    /SELF_SIGNED_CERT_IN_CHAIN|CERT_UNTRUSTED/,
    (tls) =>
      `The server's certificate comes from an authority that is not trusted. Name that authority's PEM file in ${tls}.ca.`,
  ],
  [
    /UNABLE_TO_VERIFY_LEAF_SIGNATURE|UNABLE_TO_GET_ISSUER_CERT(?:_LOCALLY)?|CERT_SIGNATURE_FAILURE/,
    (tls) =>
      `The server's certificate does not lead to a trusted authority. Have the server send its intermediate certificates, and name a private authority's PEM file in ${tls}.ca.`,
  ],
  [
    /INVALID_PURPOSE|INVALID_CA|PATH_LENGTH_EXCEEDED|CERT_REVOKED/,
    () => "The server's certificate, or one in its chain, may not be used in this way. Have it issued again.",
  ],
  [
    /ERR_SSL_(?:WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG)/,
    () => 'The server did not answer in TLS. Check the port, or use the scheme without TLS, such as ws:// for wss://.',
  ],
  [
    /ERR_SSL_\w+_ALERT_CERTIFICATE_REQUIRED/,
    (tls) => `The server wants a client certificate. Name its PEM files in ${tls}.cert and ${tls}.key.`,
  ],
  [
    /ERR_SSL_[\w/]+_ALERT_(?:UNKNOWN_CA|BAD_CERTIFICATE|CERTIFICATE_(?:EXPIRED|UNKNOWN|REVOKED))/,
    (tls) => `The server refused the client certificate. Name one that it trusts in ${tls}.cert and ${tls}.key.`,
  ],
  [
    /ERR_SSL_\w+_UNRECOGNIZED_NAME/,
    (tls) =>
      `The server has no certificate for this name. Use another name in the URL, or give one in ${tls}.serverName.`,
  ],
  [
    /ERR_SSL_(?:\w+_ALERT_PROTOCOL_VERSION|UNSUPPORTED_PROTOCOL)/,
    () => 'The server has only versions of TLS that browsers no longer use. Turn on TLS 1.2 or 1.3 there.',
  ],
  [
    /ERR_SSL_[\w/]+_ALERT_HANDSHAKE_FAILURE|EPROTO/,
    (tls) =>
      `The TLS handshake failed. Check that the port speaks TLS, and whether the server wants a client certificate (${tls}.cert and ${tls}.key) or another name (${tls}.serverName).`,
  ],
];

/** A sentence or two for each kind of TLS failure whose code is in the text. `part` is whose `tls` key was in use. */
export function tlsAdvice(text: string, part: 'target' | 'publish' = 'target'): string[] {
  return ADVICE.flatMap(([codes, advice]) =>
    new RegExp(`\\b(?:${codes.source})\\b`).test(text) ? advice(`${part}.tls`) : [],
  );
}

export function withTlsAdvice(text: string, part?: 'target' | 'publish'): string {
  return [text, ...tlsAdvice(text, part)].join(' ');
}
