import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { LOOPBACK } from '../../stack/processes/ports.ts';

export interface Certificates {
  readonly caFile: string;
  readonly certFile: string;
  readonly keyFile: string;
}

/** A throwaway authority, and its P-256 certificate for loopback. */
export function makeCertificates(dir: string): Certificates {
  const issue = (name: string, ...args: string[]): void => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
    const certificate = ['-x509', '-days', '1', '-subj', `/CN=${name}`, '-out', `${name}.pem`];
    execFileSync('openssl', ['req', ...key, ...certificate, ...args], { cwd: dir, stdio: 'pipe' });
  };
  issue('ca');
  const extensions = ['-addext', `subjectAltName=DNS:localhost,IP:${LOOPBACK}`, '-addext', 'basicConstraints=CA:FALSE'];
  issue('server', '-CA', 'ca.pem', '-CAkey', 'ca.key', ...extensions);
  return { caFile: join(dir, 'ca.pem'), certFile: join(dir, 'server.pem'), keyFile: join(dir, 'server.key') };
}
