/** The campaign file as people write it. `activities/freeze` turns it into a `Frozen`. */
import { z } from 'zod';
import { gatesSchema } from './gates.ts';
import { armSchema } from './spec-arm.ts';
import { engineSchema, KINDS } from './spec-engine.ts';
import { checkShape } from './spec-mistakes.ts';
import { isHolder, type Place } from './spec-place.ts';
import { corpusSchema, taskSchema } from './spec-task.ts';
import { campaignName, durationMs, name, sizeBytes, text, texts } from './spec-values.ts';

/** Top-level keys that hold YAML anchors, or point an editor at the schema. */
const IGNORED_KEYS = /^(x-|\$schema$)/;

const amount = {
  usd: z.number().positive().max(1e9).optional().describe('US dollars.'),
  tokens: z.int().positive().optional().describe('Input plus output tokens.'),
};
const rate = z.number().min(0).optional();
const tasks = z.record(name, taskSchema).default({}).describe('The tasks, by name.');

export const corpusFileSchema = corpusSchema.extend({ tasks });

export const campaignSchema = z.strictObject({
  name: campaignName.describe('The name under which the campaign is stored.'),
  corpus: z
    .union([text, corpusSchema])
    .optional()
    .describe('A git repository at a commit, or the path of a corpus file, which may also hold tasks.'),
  engines: z.record(name, engineSchema).describe('Agent CLIs by name. Comparisons never cross engines.'),
  arms: z.record(name, armSchema).describe('The configurations under test, by name.'),
  baseline: text.optional().describe('The arm that the others are compared with. Default: the first.'),
  tasks,
  samples: z.int().min(1).default(1).describe('Attempts for each engine, task and arm.'),
  concurrency: z.int().min(1).max(1024).default(1).describe('Blocks at once.'),
  retries: z.int().min(0).max(100).default(2).describe('Further tries after an `error`.'),
  budget: z
    .strictObject({
      ...amount,
      per_attempt: z
        .strictObject(amount)
        .prefault({})
        .describe('The cap of one try. Default: an even share.'),
    })
    .optional()
    .describe('The most to spend. Required unless rehearsed or scripted.'),
  prices: z
    .record(text, z.strictObject({ input: rate, cached_input: rate, cache_write: rate, output: rate }))
    .default({})
    .describe('Dollars per million tokens, by model, laid over the price library.'),
  limits: z
    .strictObject({
      time: durationMs.prefault('20m').describe('Wall time.'),
      memory: sizeBytes('64TiB').prefault('4GiB').describe('Resident memory of all processes.'),
      cpus: z.int().min(1).nullable().default(null).describe('Cores. Default: all.'),
      processes: z.int().min(1).default(512).describe('Processes at once.'),
      output: sizeBytes('128MiB').prefault('64MiB').describe('What the agent prints.'),
      patch: sizeBytes('128MiB').prefault('16MiB').describe('The size of the patch.'),
    })
    .prefault({})
    .describe('The limits of one try.'),
  sandbox: z
    .union([
      z.strictObject({
        network: z.enum(['provider', 'open']).default('provider').describe('`provider` is the meter alone.'),
        read: texts.describe('Host paths shown read-only, under their own names.'),
        write: texts.describe('Host paths shown writable, under their own names.'),
      }),
      z.string().pipe(z.literal('none')).meta({ const: 'none' }),
    ])
    .prefault({})
    .describe('What the agent can reach. `none` runs it unconfined.'),
  stop_early: z.boolean().default(false).describe('Stop once the result is decided.'),
  gates: gatesSchema.default({}).describe('Thresholds that decide the exit code.'),
});
export type CampaignSpec = z.infer<typeof campaignSchema>;

export interface Entry<Spec> {
  name: string;
  spec: Spec;
  place: Place;
}

/** Notes the mistakes of a whole file. What is sound can then be read, and checked further. */
export function checkFile(schema: typeof campaignSchema | typeof corpusFileSchema, root: Place): void {
  for (const key of root.keys)
    if (IGNORED_KEYS.test(key)) delete (root.value as Record<string, unknown>)[key];
  for (const key of root.in('engines').keys) {
    const engine = root.in('engines', key);
    const unnamed = engine.value === null || (isHolder(engine.value) && !('kind' in engine.value));
    if (unnamed && KINDS.includes(key)) {
      engine.value ??= {};
      engine.in('kind').value = key;
    }
  }
  checkShape(schema, root);
}

/** The top-level settings, with the default in place of each faulty one. */
export function soundSettings(root: Place): Omit<CampaignSpec, 'engines' | 'arms' | 'tasks'> {
  const { shape } = campaignSchema.omit({ engines: true, arms: true, tasks: true });
  const entries = Object.entries(shape).map(([key, schema]) => [
    key,
    schema.safeParse(root.in(key).value).data ?? schema.safeParse(undefined).data,
  ]);
  return Object.fromEntries(entries) as CampaignSpec;
}

/** The entries of a mapping that meet the schema, in the file's order. */
export function soundEntries<Spec>(schema: z.ZodType<Spec>, mapping: Place): Entry<Spec>[] {
  return mapping.keys.flatMap((key) => {
    const place = mapping.in(key);
    const { data } = schema.safeParse(place.value);
    return data === undefined || !name.safeParse(key).success ? [] : [{ name: key, spec: data, place }];
  });
}

export function campaignJsonSchema(): object {
  const schema = z.toJSONSchema(campaignSchema, {
    io: 'input',
    target: 'draft-7',
    override: ({ zodSchema, jsonSchema }) => {
      // The two things that `checkFile` fills in: an engine's kind, and an arm with nothing after its name.
      if (engineSchema.options.some((option) => option === zodSchema)) {
        jsonSchema.required = jsonSchema.required?.filter((key) => key !== 'kind');
      }
      if (zodSchema === engineSchema)
        Object.assign(jsonSchema, { anyOf: jsonSchema.oneOf, oneOf: undefined });
      if (zodSchema === armSchema) Object.assign(jsonSchema, { type: ['object', 'null'] });
    },
  });
  return { title: 'Steelyard campaign', ...schema, patternProperties: { [IGNORED_KEYS.source]: {} } };
}
