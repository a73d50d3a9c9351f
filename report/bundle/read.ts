/** Reads an unpacked bundle. It is a stranger's, so all of it is checked. */
import { z } from 'zod';
import { InputError, messageOf } from '../../campaign/errors.ts';
import type { Digest } from '../../campaign/frozen.ts';
import { MOST_ATTEMPTS } from '../../campaign/spec-limits.ts';
import { verify } from './archive.ts';
import {
  ATTEMPTS,
  attemptSchema,
  CAMPAIGN_FILE,
  campaignSchema,
  FORMAT,
  INPUTS,
  type BundledAttempt,
  type Campaign,
} from './format.ts';
import { Damaged, type Spool } from './spool.ts';

export async function readCampaign(file: string, spool: Spool): Promise<Campaign> {
  const text = (await spool.read(CAMPAIGN_FILE)).toString();
  // First, since a later format may be checksummed in another way.
  const { format } = parse(CAMPAIGN_FILE, text, z.object({ format: z.int().min(1) }));
  if (format > FORMAT) {
    throw new InputError(
      `${file}: expected a bundle of format ${FORMAT}, got format ${format}. Upgrade Steelyard.`,
    );
  }
  await verify(spool);
  return parse(CAMPAIGN_FILE, text, campaignSchema);
}

/** Campaigns share files by digest, so a false name would put other bytes into the user's own campaigns. */
export async function* readInputs(spool: Spool): AsyncGenerator<[Digest, Buffer]> {
  for (const name of spool.names(INPUTS)) {
    const { digest } = spool.files.get(name)!;
    if (name !== INPUTS + digest) throw new Damaged(`${name} is not named by its checksum`);
    yield [digest, await spool.read(name)];
  }
}

export async function* readParts(spool: Spool): AsyncGenerator<BundledAttempt[]> {
  let count = 0;
  for (const name of spool.names(ATTEMPTS)) {
    const lines = (await spool.read(name))
      .toString()
      .trimEnd()
      .split('\n', MOST_ATTEMPTS + 1);
    if ((count += lines.length) > MOST_ATTEMPTS) throw new Damaged(`it holds over ${MOST_ATTEMPTS} attempts`);
    yield lines.map((line, index) => parse(`${name}:${index + 1}`, line, attemptSchema));
  }
}

function parse<T>(where: string, json: string, schema: z.ZodType<T>): T {
  try {
    return schema.parse(JSON.parse(json));
  } catch (error) {
    const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
    const fault = issue ? `${z.core.toDotPath(issue.path)}: ${issue.message}` : messageOf(error);
    throw new Damaged(`${where} is malformed (${fault})`);
  }
}
