import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { RETRIES, type Launch, type LaunchInput } from '../engine.ts';
import { mapValues, merge, type Json } from '../json.ts';

const TOKEN_ENV = 'STEELYARD_METER_TOKEN';
const SCHEMA_FILE = '.codex/answer.schema.json';

export function launch(input: LaunchInput): Launch {
  // A profile could name another provider.
  const { profile: _profile, ...settings } = input.settings;
  const config = merge(defaults(input), settings, wiring(input));
  return {
    args: [
      'exec',
      '--json',
      '--strict-config',
      '--skip-git-repo-check',
      '--dangerously-bypass-approvals-and-sandbox',
      `--model=${input.model}`,
      ...(input.answerSchema ? ['--output-schema', join(input.profile, SCHEMA_FILE)] : []),
      '-',
    ],
    env: { CODEX_HOME: join(input.profile, '.codex'), [TOKEN_ENV]: input.meter.token },
    files: {
      '.codex/config.toml': stringify(config),
      ...(input.instructionFiles && { '.codex/AGENTS.md': input.instructionFiles }),
      ...(input.answerSchema && { [SCHEMA_FILE]: JSON.stringify(input.answerSchema) }),
    },
  };
}

function defaults(input: LaunchInput): Json {
  const searches = input.hostedTools.includes('web_search');
  const seconds = Math.ceil(input.timeMs / 1000);
  return {
    ...(input.effort && { model_reasoning_effort: input.effort }),
    ...(input.instructions && { developer_instructions: input.instructions }),
    web_search: searches ? 'live' : 'disabled',
    // A login shell's /etc/profile resets PATH, and the arm's command shims with it.
    allow_login_shell: false,
    check_for_update_on_startup: false,
    cli_auth_credentials_store: 'file',
    analytics: { enabled: false },
    feedback: { enabled: false },
    otel: { exporter: 'none', metrics_exporter: 'none' },
    features: { plugins: false, apps: false, image_generation: false, unbounded_connection_retries: false },
    // The two counts multiply.
    model_providers: {
      steelyard: {
        request_max_retries: 0,
        stream_max_retries: RETRIES,
        supports_standalone_web_search: searches,
      },
    },
    mcp_servers: mapValues(input.mcp, ({ schemas }) => ({
      startup_timeout_sec: seconds,
      tool_timeout_sec: seconds,
      ...(schemas === 'loaded' && { omit_tools_from: ['deferred'] }),
    })),
  };
}

function wiring({ meter, mcp }: LaunchInput): Json {
  return {
    model_provider: 'steelyard',
    model_providers: {
      steelyard: {
        name: 'steelyard',
        base_url: `${meter.url}/v1`,
        env_key: TOKEN_ENV,
        wire_api: 'responses',
      },
    },
    features: { enable_request_compression: false },
    mcp_servers: mapValues(mcp, ({ command, args }) => ({ command, args, required: true })),
  };
}
