import { z } from 'zod';
import {
  commandName,
  durationMs,
  httpUrl,
  name,
  secretVariable,
  serverName,
  settings,
  text,
  texts,
  variable,
  word,
} from './spec-values.ts';

/** What gives each try its own profile, and sends its requests through the meter. */
const WIRING = new RegExp(
  '^(HOME|TMPDIR|CODEX_HOME|CLAUDE_CONFIG_DIR|GEMINI_CLI_HOME|STEELYARD_\\w*' +
    '|(OPENAI|CODEX|ANTHROPIC|GEMINI|GOOGLE|GOOGLE_GEMINI|GOOGLE_VERTEX)_(API_KEY|BASE_URL|AUTH_TOKEN)' +
    '|CLAUDE_CODE_(OAUTH_TOKEN|USE_BEDROCK|USE_VERTEX|USE_FOUNDRY)|GOOGLE_GENAI_USE_\\w+)$',
);

const literal = word.refine(
  (value) => !/\$\{\w+\}/.test(value),
  'expected a literal value, since variables are not expanded. For a secret, use `secrets` or `secret_headers`.',
);
const header = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'expected the name of a header. Rename it.');
const commands = z.array(commandName).default([]);

const catalog = {
  tools: z.array(text).min(1).optional().describe('The tools to offer. Default: all.'),
  schemas: z
    .enum(['deferred', 'loaded'])
    .optional()
    .describe("Whether tool schemas are in the first request. Default: the CLI's own choice."),
};

const stdioServer = z.strictObject({
  command: text.describe('The program. A file that it or an argument names is snapshotted.'),
  args: z.array(word).default([]).describe('Its arguments.'),
  env: z.record(variable, literal).default({}).describe("The server's variables. They are stored."),
  secrets: z
    .array(secretVariable)
    .default([])
    .describe("Worker's variables to pass. The agent can read them."),
  ...catalog,
});

const httpServer = z.strictObject({
  url: httpUrl.describe('A streamable HTTP server, relayed into the sandbox.'),
  headers: z
    .record(
      header.refine(
        (value) => !/^((proxy-)?authorization|cookie|(x-)?api-key)$/i.test(value),
        'expected a header that holds no secret, since headers are stored. Use `secret_headers`.',
      ),
      literal,
    )
    .default({})
    .describe('Headers to send. They are stored.'),
  secret_headers: z
    .record(header, secretVariable)
    .default({})
    .describe("For each header, the worker's variable that holds its whole value."),
  ...catalog,
});

const override = {
  model: text.optional().describe("Replaces the engine's model."),
  effort: text.optional().describe("Replaces the engine's effort."),
  settings: settings.describe("Laid over the engine's settings."),
};

export const armSchema = z.strictObject({
  instructions: text.optional().describe("Added to the CLI's system prompt."),
  instruction_files: texts.describe("Files joined into the profile's AGENTS.md, CLAUDE.md or GEMINI.md."),
  skills: texts.describe('Folders, each with a SKILL.md.'),
  files: texts.describe('Further files and folders that the MCP servers need.'),
  fingerprint: texts.describe('Paths and PATH names that must not change during the campaign.'),
  env: z
    .record(
      variable.refine(
        (value) => !WIRING.test(value),
        'expected a variable that is not part of the profile or the meter. Remove it.',
      ),
      word,
    )
    .default({})
    .describe("The agent's variables. They are stored."),
  mcp: z
    .record(serverName, z.union([stdioServer, httpServer]))
    .default({})
    .describe('MCP servers by name. Each must start.'),
  commands: z
    .strictObject({
      deny: commands.describe('Commands that refuse to run.'),
      log: commands.describe('Commands whose calls are recorded.'),
    })
    .prefault({})
    .describe('Shims on PATH.'),
  tools: z
    .strictObject({
      require: texts.describe('Each must be called.'),
      forbid: texts.describe('None may be called.'),
    })
    .prefault({})
    .describe('Rules on calls: `server.tool`, `server.*` or a command.'),
  hosted_tools: texts.describe('Provider-side tools to let through, such as web_search.'),
  ...override,
  engines: z
    .record(name, z.strictObject(override))
    .default({})
    .describe('Overrides for one engine, by name.'),
  polling: z
    .strictObject({
      after: z.array(durationMs).default([]).describe('The first polls.'),
      every: durationMs.describe('The interval of later polls.'),
    })
    .optional()
    .describe('For the script engine: when a modelled agent polls a running command.'),
});
export type ArmSpec = z.infer<typeof armSchema>;
