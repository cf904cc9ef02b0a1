/** The server broke its protocol or a limit. Failures are counted by the message, so it is a few fixed words. */
export class ProtocolError extends Error {}
