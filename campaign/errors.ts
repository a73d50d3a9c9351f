/** The user's input is wrong. The message says what was expected, what came and what to do. Exit code 2. */
export class InputError extends Error {
  override name = 'InputError';
}

/** This host can't do what was asked, and repeating won't help: a missing program or key, a broken `setup`. */
export class SetupError extends Error {
  override name = 'SetupError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return (error as { code?: string } | undefined)?.code;
}

export const KEY_ADVICE =
  'A worker keeps the environment that it started with: export it, run `steelyard down`, then resume.';

export const FULL_DISK = 'the disk is full; free some space, then resume';
