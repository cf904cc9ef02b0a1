const [MAJOR = 0, MINOR = 0] = process.versions.openssl.split('.').map(Number);
const HAS_ML_KEM = MAJOR > 3 || (MAJOR === 3 && MINOR >= 5);

/**
 * The key exchanges that a current browser offers, in OpenSSL's notation, where a star marks each that gets a key share.
 * Left to itself, Node 20 leads with P-384, which costs both ends several times as much as what real viewers use.
 */
export const KEY_EXCHANGES = `${HAS_ML_KEM ? '*X25519MLKEM768:*' : ''}X25519:P-256:P-384:P-521`;
