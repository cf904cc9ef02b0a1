import { isIP } from 'node:net';
import tls from 'node:tls';

const NO_DETAILS = (): tls.DetailedPeerCertificate => ({}) as tls.DetailedPeerCertificate;

/**
 * `tls.connect`, with the same verification of the server's chain and name. Node would first turn the whole chain into
 * objects, only to read the names from one of them. OpenSSL is asked directly instead.
 */
export function connectTls(options: tls.ConnectionOptions, onSecure?: () => void): tls.TLSSocket {
  function checkServerIdentity(name: string): Error | undefined {
    const certificate = socket.getPeerX509Certificate();
    const match = isIP(name) ? certificate?.checkIP(name) : certificate?.checkHost(name.replace(/\.$/, ''));
    if (match !== undefined) return undefined;
    return Object.assign(new Error("The server's certificate is for another name."), {
      code: 'ERR_TLS_CERT_ALTNAME_INVALID',
    });
  }
  const socket = tls.connect({ ...options, checkServerIdentity }, onSecure);
  socket.getPeerCertificate = NO_DETAILS;
  return socket;
}
