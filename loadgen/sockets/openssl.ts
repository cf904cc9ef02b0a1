// The calls into the OpenSSL that Node exports. OpenSSL never touches a socket: it reads from one memory buffer and
// writes to another, which all connections share, and each call leaves both empty.
import { isIP } from 'node:net';
import tls from 'node:tls';
import koffi from 'koffi';
import type { TlsMaterial } from '../plan/plan.ts';
import { addressOf, received } from './kernel.ts';
import { KEY_EXCHANGES } from './key-shares.ts';
import { ENDED, READ_BUFFER_BYTES, type TlsPeer } from './socket.ts';
import { trustedRoots } from './trusted-roots.ts';

const node = koffi.load(null);
/** `P` is a pointer, which is passed as a number so that no call allocates. */
const SIGNATURES = {
  BIO_s_mem: 'P ()',
  BIO_new: 'P (P)',
  BIO_up_ref: 'int (P)',
  BIO_write: 'int (P, P, int)',
  BIO_read: 'int (P, void *, int)',
  BIO_ctrl: 'long (P, int, long, P)',
  ERR_peek_error: 'ulong ()',
  ERR_reason_error_string: 'str (ulong)',
  ERR_clear_error: 'void ()',
  EVP_sha256: 'P ()',
  EVP_PKEY_free: 'void (P)',
  OPENSSL_sk_num: 'int (P)',
  OPENSSL_sk_value: 'P (P, int)',
  PEM_read_bio_X509_AUX: 'P (P, P, P, str)',
  PEM_read_bio_PrivateKey: 'P (P, P, P, str)',
  X509_free: 'void (P)',
  X509_digest: 'int (P, P, P, P)',
  X509_check_host: 'int (P, P, size_t, uint, P)',
  X509_check_ip_asc: 'int (P, P, uint)',
  X509_verify_cert: 'int (P)',
  X509_STORE_add_cert: 'int (P, P)',
  X509_STORE_CTX_get0_cert: 'P (P)',
  X509_STORE_CTX_get0_untrusted: 'P (P)',
  X509_STORE_CTX_get_error: 'int (P)',
  X509_STORE_CTX_set_verify_cb: 'void (P, P)',
  TLS_client_method: 'P ()',
  SSL_CTX_new: 'P (P)',
  SSL_CTX_ctrl: 'long (P, int, long, P)',
  SSL_CTX_get_cert_store: 'P (P)',
  SSL_CTX_set_default_verify_paths: 'int (P)',
  SSL_CTX_set_cipher_list: 'int (P, str)',
  SSL_CTX_set_ciphersuites: 'int (P, str)',
  SSL_CTX_set_verify: 'void (P, int, P)',
  SSL_CTX_set_cert_verify_callback: 'void (P, void *, P)',
  SSL_CTX_use_certificate: 'int (P, P)',
  SSL_CTX_use_PrivateKey: 'int (P, P)',
  SSL_new: 'P (P)',
  SSL_free: 'void (P)',
  SSL_ctrl: 'long (P, int, long, str)',
  SSL_set_bio: 'void (P, P, P)',
  SSL_connect: 'int (P)',
  SSL_read: 'int (P, P, int)',
  SSL_write: 'int (P, const void *, int)',
  SSL_want: 'int (P)',
  SSL_get_shutdown: 'int (P)',
  SSL_get_session: 'P (P)',
  SSL_set_session: 'int (P, P)',
  SSL_session_reused: 'int (P)',
  SSL_SESSION_is_resumable: 'int (P)',
  SSL_SESSION_free: 'void (P)',
  i2d_SSL_SESSION: 'int (P, void *)',
  d2i_SSL_SESSION: 'P (P, void *, long)',
} as const;
const c = Object.fromEntries(
  Object.entries(SIGNATURES).map(([name, signature]) => [
    name,
    node.func(signature.replace(/\bP\b/g, 'uintptr_t').replace('(', `${name}(`)),
  ]),
) as Record<keyof typeof SIGNATURES, ReturnType<typeof node.func>>;
const CHAIN_CALLBACK = koffi.pointer(koffi.proto('int', ['uintptr_t', 'uintptr_t']));
const DEFECT_CALLBACK = koffi.pointer(koffi.proto('int', ['int', 'uintptr_t']));

const [BIO_RESET, BIO_PENDING] = [1, 10];
const [SET_MODE, SET_SERVER_NAME, ADD_CHAIN_CERTIFICATE, SET_MIN_VERSION, SET_MAX_VERSION] = [33, 55, 89, 123, 124];
const SET_GROUPS = 92;
const [VERIFY_PEER, READING, RECEIVED_SHUTDOWN] = [1, 3, 2];
/** An idle connection then holds no buffers. */
const RELEASE_BUFFERS = 0x10;
const VERSIONS = { TLSv1: 0x301, 'TLSv1.1': 0x302, 'TLSv1.2': 0x303, 'TLSv1.3': 0x304 };
const RECORD_BYTES = 16_384;
const DIGEST_BYTES = 32;
/** This holds a digest, or a name that is longer than any that DNS allows. */
const SCRATCH_BYTES = 1024;
/** A chain that was verified is trusted again for this long, so one that expires during a run is still caught. */
const VERIFIED_FOR_MS = 5000;
const WRONG_NAME = 'ERR_TLS_CERT_ALTNAME_INVALID';

/** Node's names for OpenSSL's reasons to refuse a chain. */
const CHAIN_DEFECTS: Record<number, string> = {
  2: 'UNABLE_TO_GET_ISSUER_CERT',
  7: 'CERT_SIGNATURE_FAILURE',
  9: 'CERT_NOT_YET_VALID',
  10: 'CERT_HAS_EXPIRED',
  18: 'DEPTH_ZERO_SELF_SIGNED_CERT',
  19: 'SELF_SIGNED_CERT_IN_CHAIN',
  20: 'UNABLE_TO_GET_ISSUER_CERT_LOCALLY',
  21: 'UNABLE_TO_VERIFY_LEAF_SIGNATURE',
  25: 'PATH_LENGTH_EXCEEDED',
  26: 'INVALID_PURPOSE',
  27: 'CERT_UNTRUSTED',
  79: 'INVALID_CA',
};

const input: number = c.BIO_new(c.BIO_s_mem());
const output: number = c.BIO_new(c.BIO_s_mem());
const pendingIn = (buffer: number): number => c.BIO_ctrl(buffer, BIO_PENDING, 0, 0);
const receivedAt = addressOf(received);

/** `TlsConnection.decrypt` writes to this. It has room for one read, and for a record that an earlier read began. */
export const decrypted = Buffer.allocUnsafeSlow(READ_BUFFER_BYTES + 2 * RECORD_BYTES);
const decryptedAt = addressOf(decrypted);

/** The connection whose handshake OpenSSL is working on. */
let handshaking: TlsConnection;

/** Node's own cryptography shares the list of errors, and may have left one there. */
function forgetErrors(): void {
  if (c.ERR_peek_error() !== 0) c.ERR_clear_error();
}

/** Takes OpenSSL's error, under the code that Node gives it. */
function takeError(): string {
  const reason: string | null = c.ERR_reason_error_string(c.ERR_peek_error());
  c.ERR_clear_error();
  c.BIO_ctrl(input, BIO_RESET, 0, 0);
  return reason === null ? 'EPROTO' : `ERR_SSL_${reason.toUpperCase().replaceAll(' ', '_')}`;
}

/** Gives each object of one kind in a PEM text to `use`, which says whether it could use it. */
function readPem(text: string, kind: 'certificate' | 'key', use: (object: number, index: number) => number): void {
  const bytes = Buffer.from(text);
  const [read, free] =
    kind === 'key' ? [c.PEM_read_bio_PrivateKey, c.EVP_PKEY_free] : [c.PEM_read_bio_X509_AUX, c.X509_free];
  c.BIO_write(input, addressOf(bytes), bytes.length);
  // The empty passphrase keeps OpenSSL from asking for one on the terminal.
  for (let index = 0, object = read(input, 0, 0, ''); object !== 0; index++, object = read(input, 0, 0, '')) {
    const isUsed = use(object, index) === 1;
    free(object);
    if (!isUsed) throw new Error(`a ${kind} in target.tls cannot be used (${takeError()})`);
  }
  takeError();
}

/** What a worker's TLS connections share. */
export class TlsContext {
  readonly pointer: number = c.SSL_CTX_new(c.TLS_client_method());
  readonly #verified = new Set<string>();
  /** Calls from within a callback take numbers only: koffi has no safe place to copy a string to just then. */
  readonly #scratch = Buffer.allocUnsafeSlow(SCRATCH_BYTES);
  readonly #scratchAt = addressOf(this.#scratch);
  readonly #carryOn = Number(koffi.register(() => 1, DEFECT_CALLBACK));

  constructor({ ca, cert = '', key = '' }: TlsMaterial) {
    const { pointer } = this;
    const ciphers = tls.DEFAULT_CIPHERS.split(':');
    c.SSL_CTX_set_ciphersuites(pointer, ciphers.filter((name) => name.startsWith('TLS_')).join(':'));
    c.SSL_CTX_set_cipher_list(pointer, ciphers.filter((name) => !name.startsWith('TLS_')).join(':'));
    c.SSL_CTX_ctrl(pointer, SET_MIN_VERSION, VERSIONS[tls.DEFAULT_MIN_VERSION], 0);
    c.SSL_CTX_ctrl(pointer, SET_MAX_VERSION, VERSIONS[tls.DEFAULT_MAX_VERSION], 0);
    const groups = Buffer.from(`${KEY_EXCHANGES}\0`);
    if (c.SSL_CTX_ctrl(pointer, SET_GROUPS, 0, addressOf(groups)) !== 1) throw new Error(takeError());
    c.SSL_CTX_ctrl(pointer, SET_MODE, RELEASE_BUFFERS, 0);

    const roots = ca === undefined ? trustedRoots() : { pem: ca, usesOpenSslStore: false };
    if (roots.usesOpenSslStore) c.SSL_CTX_set_default_verify_paths(pointer);
    readPem(roots.pem, 'certificate', (root) => c.X509_STORE_add_cert(c.SSL_CTX_get_cert_store(pointer), root));
    readPem(cert, 'certificate', (own, index) =>
      index === 0 ? c.SSL_CTX_use_certificate(pointer, own) : c.SSL_CTX_ctrl(pointer, ADD_CHAIN_CERTIFICATE, 1, own),
    );
    readPem(key, 'key', (own) => c.SSL_CTX_use_PrivateKey(pointer, own));

    const verify = (chain: number): number => {
      handshaking.failure = this.#defectOf(chain, handshaking.name);
      return handshaking.failure === undefined ? 1 : 0;
    };
    c.SSL_CTX_set_verify(pointer, VERIFY_PEER, 0);
    c.SSL_CTX_set_cert_verify_callback(pointer, koffi.register(verify, CHAIN_CALLBACK), 0);
  }

  /** Why the certificates that a server sent are not good for this name, if they are not. */
  #defectOf(chain: number, name: string): string | undefined {
    if (process.env.NODE_TLS_REJECT_UNAUTHORIZED === '0') return undefined;
    const key = `${name} ${this.#digestOf(chain)}`;
    if (this.#verified.has(key)) return undefined;
    // Node also carries on past a defect, and reports the last one.
    c.X509_STORE_CTX_set_verify_cb(chain, this.#carryOn);
    const isComplete = c.X509_verify_cert(chain) === 1;
    const defect: number = c.X509_STORE_CTX_get_error(chain);
    if (defect !== 0 || !isComplete) return CHAIN_DEFECTS[defect] ?? 'CERT_REJECTED';
    const leaf = c.X509_STORE_CTX_get0_cert(chain);
    this.#scratch.fill(0).write(name, 0, SCRATCH_BYTES - 1);
    const nameAt = this.#scratchAt;
    const match = isIP(name) ? c.X509_check_ip_asc(leaf, nameAt, 0) : c.X509_check_host(leaf, nameAt, 0, 0, 0);
    if (match !== 1) return WRONG_NAME;
    this.#verified.add(key);
    setTimeout(() => this.#verified.delete(key), VERIFIED_FOR_MS).unref();
    return undefined;
  }

  /** It covers every certificate that was sent, because one node of a fleet may leave out an intermediate. */
  #digestOf(chain: number): string {
    const sent = c.X509_STORE_CTX_get0_untrusted(chain);
    const count: number = c.OPENSSL_sk_num(sent);
    let digest = '';
    for (let at = 0; at < count; at++) {
      const isDone = c.X509_digest(c.OPENSSL_sk_value(sent, at), c.EVP_sha256(), this.#scratchAt, 0) === 1;
      digest += isDone ? this.#scratch.toString('latin1', 0, DIGEST_BYTES) : crypto.randomUUID();
    }
    return digest;
  }
}

/** The client's side of one TLS connection. After each call but `session`, send what `takeOutput` gives. */
export class TlsConnection {
  readonly name: string;
  isEstablished = false;
  /** Once this is set, the connection is of no more use. */
  failure: string | undefined;
  /** Whether the bytes that `decrypt` last took ended with application data, and with nothing after it. */
  endsWithData = false;
  readonly #pointer: number;

  constructor(context: TlsContext, { name, session }: TlsPeer) {
    const pointer: number = c.SSL_new(context.pointer);
    this.name = name;
    this.#pointer = pointer;
    if (pointer === 0) {
      this.failure = 'ENOMEM';
      return;
    }
    c.BIO_up_ref(input);
    c.BIO_up_ref(output);
    c.SSL_set_bio(pointer, input, output);
    if (!isIP(name)) c.SSL_ctrl(pointer, SET_SERVER_NAME, 0, name);
    if (session !== undefined) {
      const parsed = c.d2i_SSL_SESSION(0, BigUint64Array.of(BigInt(addressOf(session))), session.length);
      c.SSL_set_session(pointer, parsed);
      c.SSL_SESSION_free(parsed);
    }
    this.#shakeHands();
  }

  get isResumed(): boolean {
    return c.SSL_session_reused(this.#pointer) === 1;
  }

  /** Takes the first `length` bytes of `received`, and gives the number that it wrote to `decrypted`. */
  decrypt(length: number): number {
    const pointer = this.#pointer;
    forgetErrors();
    c.BIO_write(input, receivedAt, length);
    if (!this.isEstablished) this.#shakeHands();
    let total = 0;
    this.endsWithData = false;
    if (!this.isEstablished) return total;
    do {
      handshaking = this;
      const count: number = c.SSL_read(pointer, decryptedAt + total, RECORD_BYTES);
      if (count <= 0) {
        this.#checkWaiting();
        return total;
      }
      total += count;
    } while (pendingIn(input) > 0);
    this.endsWithData = true;
    return total;
  }

  /** False if it cannot take the bytes yet, because a handshake is under way. */
  encrypt(bytes: Uint8Array): boolean {
    if (!this.isEstablished || this.failure !== undefined) return false;
    forgetErrors();
    if (bytes.length === 0 || c.SSL_write(this.#pointer, bytes, bytes.length) > 0) return true;
    this.#checkWaiting();
    return false;
  }

  takeOutput(): Buffer | undefined {
    const length = pendingIn(output);
    if (length === 0) return undefined;
    const bytes = Buffer.allocUnsafe(length);
    c.BIO_read(output, bytes, length);
    return bytes;
  }

  session(): Buffer | undefined {
    const session = this.isEstablished ? c.SSL_get_session(this.#pointer) : 0;
    if (session === 0 || c.SSL_SESSION_is_resumable(session) !== 1) return undefined;
    const bytes = Buffer.allocUnsafeSlow(c.i2d_SSL_SESSION(session, null));
    c.i2d_SSL_SESSION(session, BigUint64Array.of(BigInt(addressOf(bytes))));
    return bytes;
  }

  free(): void {
    c.SSL_free(this.#pointer);
  }

  #shakeHands(): void {
    handshaking = this;
    this.isEstablished = c.SSL_connect(this.#pointer) === 1;
    if (!this.isEstablished) this.#checkWaiting();
  }

  /** A call did not finish, which is a failure unless it only needs more bytes. */
  #checkWaiting(): void {
    const hasError = c.ERR_peek_error() !== 0;
    if (!hasError && c.SSL_want(this.#pointer) === READING) return;
    const isClosed = !hasError && (c.SSL_get_shutdown(this.#pointer) & RECEIVED_SHUTDOWN) !== 0;
    const error = takeError();
    this.failure ??= isClosed ? ENDED : error;
  }
}
