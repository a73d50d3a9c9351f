import { RETRIES, type Launch, type LaunchInput } from '../engine.ts';
import { mapValues, merge, type Json } from '../json.ts';

/** Gemini CLI's names for the tools that an arm must declare. */
const WEB_TOOLS = { web_search: 'google_web_search', web_fetch: 'web_fetch' };

const WIRING = { security: { auth: { selectedType: 'gemini-api-key' } } };

const PRELOAD = [
  // `--debug` logs a running command's output again and again, which would pass the try's output limit.
  "Object.defineProperty(console,'debug',{get:()=>()=>{},set(){}})",
  // The CLI exits without flushing, and loses the end of its stream after a long line.
  'process.stdout._handle?.setBlocking(true)',
];
export const NODE_FLAGS = [`--import=data:text/javascript,${encodeURIComponent(PRELOAD.join(';'))}`];

export function launch(input: LaunchInput): Launch {
  // There is no flag for instructions, so they share the instruction file.
  const instructions = [input.instructions, input.instructionFiles].filter(Boolean).join('\n\n');
  return {
    // Only with --debug does the stream show a command's exit code. The requests stay the same.
    args: ['--output-format=stream-json', '--approval-mode=yolo', '--debug', `--model=${input.model}`],
    env: {
      GEMINI_CLI_HOME: input.profile,
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
      GEMINI_CLI_NO_RELAUNCH: 'true',
      GOOGLE_GEMINI_BASE_URL: input.meter.url,
      GEMINI_API_KEY: input.meter.token,
    },
    files: {
      '.gemini/settings.json': JSON.stringify(merge(defaults(input), input.settings, WIRING)),
      ...(instructions && { '.gemini/GEMINI.md': instructions }),
    },
  };
}

function defaults(input: LaunchInput): Json {
  return {
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: RETRIES },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    advanced: { ignoreLocalEnv: true },
    tools: {
      exclude: Object.entries(WEB_TOOLS).flatMap(([name, tool]) =>
        input.hostedTools.includes(name) ? [] : tool,
      ),
      shell: { inactivityTimeout: Math.ceil(input.timeMs / 1000) },
    },
    modelConfigs: { customOverrides: overrides(input) },
    mcpServers: mapValues(input.mcp, ({ command, args }) => ({
      command,
      args,
      trust: true,
      timeout: input.timeMs,
    })),
  };
}

/** Keyed on the base of every chat model: an override for a name is lost when the CLI swaps the model. */
function overrides({ effort, answerSchema }: LaunchInput): Json[] {
  const override = (generateContentConfig: Json, scope: Json = {}): Json => ({
    match: { model: 'chat-base', ...scope },
    modelConfig: { generateContentConfig },
  });
  const structured = { responseMimeType: 'application/json', responseJsonSchema: answerSchema };
  return [
    ...(effort ? [override({ thinkingConfig: { thinkingLevel: effort.toUpperCase() } })] : []),
    // Not for sub-agents, whose answers are their own.
    ...(answerSchema ? [override(structured, { overrideScope: 'core' })] : []),
  ];
}
