import { z } from 'zod';
import { METRICS, type MetricName } from './metrics.ts';

/** An object of optional keys, whose error for an unknown key names the known ones. */
function keyed<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `Expected one of ${Object.keys(shape).join(', ')}, got ${issue.keys.join(', ')}`
        : undefined,
  });
}

function thresholds<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodOptional<ReturnType<typeof keyed<Shape>>> {
  return keyed(shape)
    .refine((gate) => Object.keys(gate).length > 0, {
      error: `Expected at least one of ${Object.keys(shape).join(', ')}`,
      when: ({ issues }) => issues.length === 0,
    })
    .optional();
}

const percent = z.number().min(0).max(100);
const names = z.array(z.string().min(1)).min(1).optional();
const reduction = {
  min_reduction_percent: z.number().max(100).optional().describe('The least measured reduction'),
  min_lower_bound_percent: z.number().max(100).optional().describe('The least lower end of its interval'),
};
const metricGate = thresholds(reduction);

export const gatesSchema = keyed({
  arms: names.describe('The arms that must pass. Default: all but the baselines'),
  baselines: names.describe("The arms to pass against. Default: the campaign's baseline"),
  engines: names.describe('The engines to pass on. Default: all'),
  solve_rate: thresholds({
    min_percent: percent.optional().describe("The arm's least solve rate"),
    max_drop_points: percent.optional().describe("The most it may fall below the baseline's"),
  }),
  ...(Object.fromEntries(METRICS.map((name) => [name, metricGate])) as Record<
    Exclude<MetricName, 'agent_ms'>,
    typeof metricGate
  >),
  agent_ms: thresholds({
    ...reduction,
    max_overhead_percent: z.number().min(-100).optional().describe('The most extra time in the median pair'),
  }),
});
export type Gates = z.infer<typeof gatesSchema>;
