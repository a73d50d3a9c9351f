import type { MeteredKind, Settings } from '../../campaign/frozen.ts';

/** What one launch of a CLI is given. Paths are as the agent sees them. */
export interface LaunchInput {
  model: string;
  effort: string | null;
  settings: Settings;
  instructions: string | null;
  instructionFiles: string | null;
  hasSkills: boolean;
  /** Every server is a stdio command: the tap, which relays HTTP and applies the tool subset. */
  mcp: Record<string, { command: string; args: string[]; schemas: 'deferred' | 'loaded' | null }>;
  hostedTools: string[];
  answerSchema: Settings | null;
  login: boolean;
  /** The meter's origin, and the token that it accepts in place of the real key. */
  meter: { url: string; token: string };
  /** Also HOME. */
  profile: string;
  workspace: string;
  /** The time limit, so that no time-out of the CLI's own comes first. */
  timeMs: number;
}

export interface Launch {
  args: string[];
  env: Record<string, string>;
  /** By path below the profile. */
  files: Record<string, string>;
}

/** Everything that is particular to one agent CLI. The prompt always goes to stdin. */
export interface Cli {
  kind: MeteredKind;
  npmPackage: string;
  bin: string;
  /** Where the CLI finds skills, below the profile. */
  skillsFolder: string;
  launch(input: LaunchInput): Launch;
}
