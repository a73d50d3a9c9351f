/** The kinds of value in a campaign file. A message says what was expected, then what to do. */
import bytes from 'bytes';
import ms from 'ms';
import { z } from 'zod';

export const CAMPAIGN_NAME_LENGTH = 100;
const MAX_DURATION = '7d';

export const text = z.string().regex(/\S/, 'expected some text. Fill it in.');
export const texts = z.array(text).default([]);
export const settings = z.record(z.string(), z.unknown()).default({});
/** YAML reads `8080` and `true` as a number and a boolean. They are taken as typed. */
export const word = z.string().meta({ type: ['string', 'number', 'boolean'] });

function nameOf(pattern: RegExp, marks: string, length: number): z.ZodString {
  const rule = `up to ${length} ASCII letters, digits, ${marks}, starting with a letter or digit`;
  return z
    .string()
    .regex(
      new RegExp(`^[A-Za-z0-9]${pattern.source}{0,${length - 1}}$`),
      `expected a name of ${rule}. Rename it.`,
    )
    .refine((value) => !(value in Object.prototype), 'expected a name that is not reserved. Rename it.');
}

export const name = nameOf(/[\w.-]/, '".", "_" or "-"', 64);
/** Without dots, so that `server.tool` has one reading. */
export const serverName = nameOf(/[\w-]/, '"_" or "-"', 64);
export const campaignName = nameOf(/[\w.-]/, '".", "_" or "-"', CAMPAIGN_NAME_LENGTH).refine(
  (value) => !value.endsWith('.rehearsal'),
  'expected a name that does not end in ".rehearsal", which --rehearse adds. Rename it.',
);
export const commandName = z
  .string()
  .regex(/^\w[\w.+-]*$/, 'expected the name of a command, such as make. Leave out its folder and arguments.');

export const variable = z.string().regex(/^[A-Za-z_]\w*$/, 'expected the name of a variable. Rename it.');
/** People paste the secret itself here, so the message doesn't repeat it. */
export const secretVariable = z
  .string()
  .regex(
    /^([A-Z_][A-Z\d_]*|[a-z_][a-z\d_]*)$/,
    'expected the name of a variable, such as MY_TOKEN, got something else. Export the secret, and name its variable here.',
  );

const DURATION =
  'expected a duration of up to 7 days, such as 90s, 20m or 1.5h. Give one number and its unit.';
export const durationMs = z
  .string()
  .regex(/^[\d.]+ ?[A-Za-z]+$/, DURATION)
  .transform((value) => Math.round(ms(value as ms.StringValue)) || 0)
  .refine((value) => value > 0 && value <= ms(MAX_DURATION), DURATION);

/** Every unit is a power of 1024, however it is spelled. */
export function sizeBytes(most: string): z.ZodType<number, string> {
  const message = `expected a size of up to ${most}, such as 512KiB or 64MiB. Give one number and its unit.`;
  const parse = (value: string): number => bytes.parse(value.replace(/([kmgt])i?b?$/i, '$1b')) ?? 0;
  return z
    .string()
    .regex(/^\d+(\.\d+)? ?([KkMmGgTt]i?[Bb]?|B)$/, message)
    .transform(parse)
    .refine((value) => value > 0 && value <= parse(most), message);
}

export const insidePath = text
  .refine(
    (value) => !value.startsWith('/') && !value.split('/').includes('..'),
    'expected a path from the root of the repository. Remove the leading "/" or the "..".',
  )
  .transform((value) => value.replace(/^(\.\/)+/, ''));
export const globs = z.array(insidePath.transform((glob) => glob.replace(/(^|\/)$/, '$1**')));

export const httpUrl = z.string().check(({ value, issues }) => {
  const url = URL.canParse(value) ? new URL(value) : null;
  const fault = (message: string): void => void issues.push({ code: 'custom', input: value, message });
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    fault('expected an http or https URL, got something else. Start it with https://.');
  } else if (url.username || url.password) {
    fault('expected a URL without a password or token, got one that would be stored. Pass it by variable.');
  }
});

export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}
