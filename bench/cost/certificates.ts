import { execFileSync } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LOOPBACK } from '../../stack/processes/ports.ts';

export interface Certificates {
  readonly caFile: string;
  readonly certFile: string;
  readonly keyFile: string;
}

/** A throwaway root, and a chain for loopback of a leaf and an intermediate. Every key is P-256. */
export function makeCertificates(dir: string): Certificates {
  const issue = (name: string, ...args: string[]): void => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
    const certificate = ['-x509', '-days', '1', '-subj', `/CN=${name}`, '-out', `${name}.pem`];
    execFileSync('openssl', ['req', ...key, ...certificate, ...args], { cwd: dir, stdio: 'pipe' });
  };
  issue('ca');
  issue('intermediate', '-CA', 'ca.pem', '-CAkey', 'ca.key', '-addext', 'basicConstraints=critical,CA:TRUE');
  const extensions = ['-addext', `subjectAltName=DNS:localhost,IP:${LOOPBACK}`, '-addext', 'basicConstraints=CA:FALSE'];
  issue('server', '-CA', 'intermediate.pem', '-CAkey', 'intermediate.key', ...extensions);
  appendFileSync(join(dir, 'server.pem'), readFileSync(join(dir, 'intermediate.pem')));
  return { caFile: join(dir, 'ca.pem'), certFile: join(dir, 'server.pem'), keyFile: join(dir, 'server.key') };
}
