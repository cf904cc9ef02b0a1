import { existsSync, readFileSync } from 'node:fs';
import tls from 'node:tls';

/** The certificate authorities that Node itself trusts: these PEM texts, and OpenSSL's own store if Node uses it. */
export function trustedRoots(): { pem: string; usesOpenSslStore: boolean } {
  const flags = `${process.env.NODE_OPTIONS} ${process.execArgv.join(' ')}`;
  const isBuiltForStore = process.config.target_defaults.defines.includes('NODE_OPENSSL_CERT_STORE');
  const usesOpenSslStore =
    flags.includes('--use-openssl-ca') || (isBuiltForStore && !flags.includes('--use-bundled-ca'));
  // Node 20 has no function that lists them.
  const listed = (tls as { getCACertificates?(): string[] }).getCACertificates?.();
  if (listed !== undefined) return { pem: listed.join('\n'), usesOpenSslStore };
  const extraFile = process.env.NODE_EXTRA_CA_CERTS ?? '';
  const extra = existsSync(extraFile) ? readFileSync(extraFile, 'utf8') : '';
  return { pem: [...(usesOpenSslStore ? [] : tls.rootCertificates), extra].join('\n'), usesOpenSslStore };
}
