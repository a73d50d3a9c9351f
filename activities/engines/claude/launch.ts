import { dirname, join } from 'node:path';
import { RETRIES, type Launch, type LaunchInput } from '../engine.ts';
import { mapValues, merge, type Json } from '../json.ts';

/** Claude Code's names for the tools that an arm must declare. */
export const WEB_TOOLS = { web_search: 'WebSearch', web_fetch: 'WebFetch' };

const INSTRUCTION_FILES = ['CLAUDE.md', 'CLAUDE.local.md', 'AGENTS.md', '.claude/**'];
const OTHER_PROVIDERS = ['BEDROCK', 'VERTEX', 'FOUNDRY', 'MANTLE', 'ANTHROPIC_AWS'];

export function launch(input: LaunchInput): Launch {
  const folder = join(input.profile, '.claude');
  const webTools = Object.entries(WEB_TOOLS).filter(([name]) => !input.hostedTools.includes(name));
  const servers = mapValues(input.mcp, ({ command, args, schemas }) => ({
    command,
    args,
    ...(schemas === 'loaded' && { alwaysLoad: true }),
  }));
  return {
    args: [
      '--print',
      '--output-format=stream-json',
      '--verbose',
      '--dangerously-skip-permissions',
      `--model=${input.model}`,
      // As a flag, the file outranks the repository's own settings.
      `--settings=${join(folder, 'steelyard.json')}`,
      '--strict-mcp-config',
      `--mcp-config=${join(folder, 'servers.json')}`,
      ...webTools.map(([, tool]) => `--disallowedTools=${tool}`),
      ...(input.effort ? [`--effort=${input.effort}`] : []),
      ...(input.instructions ? [`--append-system-prompt-file=${join(folder, 'instructions.txt')}`] : []),
      ...(input.answerSchema ? [`--json-schema=${JSON.stringify(input.answerSchema)}`] : []),
    ],
    env: { CLAUDE_CONFIG_DIR: folder, ...defaultEnv(input), ...wiring(input) },
    files: {
      '.claude/steelyard.json': JSON.stringify(
        merge(defaults(input), input.settings, { env: wiring(input) }),
      ),
      '.claude/servers.json': JSON.stringify({ mcpServers: servers }),
      ...(input.instructions && { '.claude/instructions.txt': input.instructions }),
      ...(input.instructionFiles && { '.claude/CLAUDE.md': input.instructionFiles }),
    },
  };
}

/** Unlike the other CLIs, Claude Code reads instruction files above the repository's root. */
function defaults({ workspace, profile }: LaunchInput): Json {
  const excludes: string[] = [];
  for (let below = workspace; below !== dirname(below); below = dirname(below)) {
    const folder = dirname(below);
    if (folder !== profile) excludes.push(...INSTRUCTION_FILES.map((name) => join(folder, name)));
  }
  return { claudeMdExcludes: excludes };
}

function defaultEnv({ timeMs }: LaunchInput): Record<string, string> {
  return {
    // Without it, skipping permissions is refused to root.
    IS_SANDBOX: '1',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_TELEMETRY: '1',
    DISABLE_ERROR_REPORTING: '1',
    DISABLE_AUTOUPDATER: '1',
    CLAUDE_CODE_MAX_RETRIES: String(RETRIES),
    MCP_TIMEOUT: String(timeMs),
    MCP_TOOL_TIMEOUT: String(timeMs),
    BASH_MAX_TIMEOUT_MS: String(timeMs),
  };
}

function wiring({ meter, login }: LaunchInput): Record<string, string> {
  return {
    ANTHROPIC_BASE_URL: meter.url,
    // With a login, the CLI must know that it has one: its requests differ.
    [login ? 'CLAUDE_CODE_OAUTH_TOKEN' : 'ANTHROPIC_API_KEY']: meter.token,
    ...Object.fromEntries(OTHER_PROVIDERS.map((name) => [`CLAUDE_CODE_USE_${name}`, ''])),
  };
}
