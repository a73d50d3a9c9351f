/** What arrives through Temporal, parsed. */
import { z } from 'zod';
import { InputError } from '../campaign/errors.ts';

export const changesSchema = z.strictObject({
  budget: z
    .strictObject({ usd: z.number().positive().optional(), tokens: z.int().positive().optional() })
    .optional(),
  concurrency: z.int().min(1).max(1024).optional(),
});

export const resumeSchema = changesSchema.extend({
  invalid: z.boolean().optional(),
  samples: z.int().positive().optional(),
  abandon_host: z.boolean().optional(),
});

export const byFileSchema = z.strictObject({
  file: z.string(),
  rehearse: z.boolean().optional(),
  name: z.string().optional(),
});
export const byNameSchema = resumeSchema.extend({ name: z.string() });

export function parseRequest<T>(schema: z.ZodType<T>, value: unknown, example: string): T {
  const { data, error } = schema.safeParse(value ?? {});
  if (error)
    throw new InputError(
      `Expected input such as ${example}.\n${error.issues.map(({ path, message }) => `  ${path.join('.') || 'input'}: ${message}`).join('\n')}`,
    );
  return data;
}
