import { z } from 'zod';

export const gatesSchema = z.record(z.string(), z.record(z.string(), z.number()));
export type Gates = z.infer<typeof gatesSchema>;
