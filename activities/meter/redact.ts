export interface Redactor {
  /** Holds back a tail that may be the start of a secret. */
  push(chunk: Buffer): Buffer;
  flush(): Buffer;
}

export const MASK = '[redacted]';
/** A local server's key may be any word, such as `x` or `none`. Masking that would garble every response. */
const MIN_SECRET_CHARS = 8;

export function worthHiding(secrets: string[]): string[] {
  return secrets.filter((secret) => secret.length >= MIN_SECRET_CHARS);
}

export function redact(text: string, secrets: string[]): string {
  return worthHiding(secrets).reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
}

/** For a stream, in which a secret may be split across chunks. Keys are ASCII, and latin1 keeps every byte. */
export function createRedactor(secrets: string[]): Redactor {
  const needles = worthHiding(secrets).map((secret) => Buffer.from(secret));
  let held: Buffer = Buffer.alloc(0);
  return {
    push(chunk) {
      let bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
      if (needles.some((needle) => bytes.includes(needle))) {
        bytes = Buffer.from(redact(bytes.toString('latin1'), secrets), 'latin1');
      }
      const safe = Math.min(bytes.length, ...needles.map((needle) => startOfPrefix(bytes, needle)));
      held = bytes.subarray(safe);
      return bytes.subarray(0, safe);
    },
    flush: () => held,
  };
}

function startOfPrefix(bytes: Buffer, needle: Buffer): number {
  for (let at = Math.max(0, bytes.length - needle.length + 1); at < bytes.length; at++) {
    if (bytes[at] === needle[0] && needle.compare(bytes, at, bytes.length, 0, bytes.length - at) === 0)
      return at;
  }
  return bytes.length;
}
