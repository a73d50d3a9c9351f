import { z } from 'zod';
import type { Engine, MeteredKind } from './frozen.ts';
import type { Place } from './spec-place.ts';
import { httpUrl, isLoopback, secretVariable, settings, text, word } from './spec-values.ts';

export const METERED_KINDS = ['codex', 'claude', 'gemini'] as const;
export const KINDS: string[] = [...METERED_KINDS, 'command', 'script'];

export const PROVIDERS: Record<MeteredKind, { key_env: string; base_url: string }> = {
  codex: { key_env: 'OPENAI_API_KEY', base_url: 'https://api.openai.com' },
  claude: { key_env: 'ANTHROPIC_API_KEY', base_url: 'https://api.anthropic.com' },
  gemini: { key_env: 'GEMINI_API_KEY', base_url: 'https://generativelanguage.googleapis.com' },
};
const LOGINS: Partial<typeof PROVIDERS> = {
  codex: { ...PROVIDERS.codex, base_url: 'https://chatgpt.com/backend-api/codex' },
  claude: { ...PROVIDERS.claude, key_env: 'CLAUDE_CODE_OAUTH_TOKEN' },
};

const metered = z.strictObject({
  kind: z.enum(METERED_KINDS).describe('The agent CLI. Default: the name of the engine.'),
  version: word
    .regex(/^\d+(\.\d+){1,2}(-[\w.-]+)?$/, 'expected an exact version, such as 0.177.4. Pin one.')
    .optional()
    .describe('Installed from npm into the cache. Without it or `bin`, the CLI on PATH.'),
  bin: text.optional().describe('The path of the CLI, or its name on PATH.'),
  model: text.describe('The model, as the provider names it.'),
  effort: text.optional().describe('Reasoning effort, as the CLI names it.'),
  settings: settings.describe("Raw settings for the CLI's own configuration."),
  key_env: secretVariable.optional().describe("The variable in the worker's environment that holds the key."),
  login: z.boolean().default(false).describe('Use a subscription instead of a key: codex and claude only.'),
  base_url: httpUrl.optional().describe("The provider's address. Never taken from the environment."),
});

const command = z.strictObject({
  kind: z.literal('command').describe('Any program. It is unmetered: usage comes from its output.'),
  run: text.describe('Run by sh -c in the workspace, with the prompt on stdin.'),
  format: z.enum(METERED_KINDS).describe('The CLI whose JSON stream the program prints.'),
  model: text.optional().describe('The model whose price applies.'),
  key_env: secretVariable.optional().describe('A variable to pass into the sandbox.'),
});

const script = z.strictObject({
  kind: z.literal('script').describe("No model and no cost: plays each task's script."),
  tokenizer: z.enum(['chars', 'o200k_base']).default('chars').describe('`chars` is ceil(characters / 4).'),
  warm: z.boolean().default(false).describe('Play the script once, unmeasured, first.'),
});

export const engineSchema = z.discriminatedUnion('kind', [metered, command, script], {
  error: ({ code }) => (code === 'invalid_union' ? `expected ${KINDS.join(' or ')}. Choose one.` : undefined),
});
export type EngineSpec = z.infer<typeof engineSchema>;

/** Fills in an engine's defaults. `bin` stays as written. */
export function engineOf(spec: EngineSpec, place: Place): Engine {
  if (spec.kind === 'script') return spec;
  if (spec.kind === 'command') return { ...spec, model: spec.model ?? null, key_env: spec.key_env ?? null };
  if (spec.version && spec.bin) place.in('bin').fault('expected `version` or `bin`, got both. Remove one.');
  if (spec.login && !LOGINS[spec.kind]) {
    place.in('login').fault(`expected an API key for ${spec.kind}, got \`login: true\`. Use \`key_env\`.`);
  }
  const defaults = (spec.login && LOGINS[spec.kind]) || PROVIDERS[spec.kind];
  return {
    kind: spec.kind,
    version: spec.version ?? null,
    bin: spec.bin ?? null,
    model: spec.model,
    effort: spec.effort ?? null,
    settings: spec.settings,
    key_env: spec.key_env ?? defaults.key_env,
    login: spec.login,
    base_url: baseUrlOf(spec.base_url ?? defaults.base_url, place.in('base_url')),
  };
}

/** What precedes `/v1`, which the CLIs add themselves. */
function baseUrlOf(written: string, place: Place): string {
  const url = new URL(written);
  if (url.protocol === 'http:' && !isLoopback(written)) {
    place.fault(
      `expected https, got http to ${url.host}, which would expose the key. Use https or loopback.`,
    );
  }
  if (url.search || url.hash)
    place.fault('expected a URL without "?" or "#", got one with it. Remove that part.');
  return url.origin + url.pathname.replace(/(\/v1(beta)?)?\/*$/, '');
}
