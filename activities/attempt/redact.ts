import { MASK, redact, worthHiding } from '../meter/redact.ts';

export interface Redactor {
  bytes(bytes: Buffer): Buffer;
  /** Every string within, for text that parsing has joined or unescaped. */
  value<T>(value: T): T;
}

/** Works on whole files, so it doesn't matter how a secret was split across writes. */
export function redactor(secrets: string[]): Redactor {
  const forms = worthHiding(secrets).flatMap((secret) => [
    secret,
    escaped(secret),
    escaped(escaped(secret)),
    encodeURIComponent(secret),
    ...inBase64(secret),
  ]);
  const longestFirst = [...new Set(forms)].sort((a, b) => b.length - a.length);
  if (longestFirst.length === 0) return { bytes: (bytes) => bytes, value: (value) => value };

  return {
    bytes: (input) =>
      longestFirst.reduce((rest, form) => {
        if (!rest.includes(form)) return rest;
        return Buffer.from(
          rest.toString('latin1').replaceAll(Buffer.from(form).toString('latin1'), MASK),
          'latin1',
        );
      }, input),
    value: (value) =>
      JSON.parse(
        JSON.stringify(value, (_key, item: unknown) =>
          typeof item === 'string' ? redact(item, longestFirst) : item,
        ),
      ),
  };
}

function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/** The characters that come from the secret alone, at each of the three alignments. */
function inBase64(secret: string): string[] {
  const bytes = Buffer.from(secret);
  return [0, 1, 2].map((skip) =>
    bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)).toString('base64'),
  );
}
