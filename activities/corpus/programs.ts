import { execa } from 'execa';
import { SetupError } from '../../campaign/errors.ts';

export interface RunOptions {
  cwd: string;
  env?: Record<string, string>;
  input?: Buffer | string;
  /** Of output. */
  maxBytes?: number;
}

/** A program ran and failed. */
export class ProgramError extends Error {
  override name = 'ProgramError';
  exitCode: number | undefined;
  isOverLimit = false;
  stderr = '';
}

const SETTINGS = [
  'core.fsync=none',
  'core.protectNTFS=false',
  'core.looseCompression=1',
  'checkout.workers=0',
  'pack.writeReverseIndex=false',
].flatMap((setting) => ['-c', setting]);

const DISK_FULL = [
  /(: No space left on device|: Disk quota exceeded|Out of diskspace)$/m,
  // A checkout gives no reason when a write to an open file fails.
  /^error: unable to write file (?!.* mode \d+: )/m,
];

/** Runs git on one repository, blind to the user's and the system's configuration, attributes and ignore rules. */
export function git(gitDir: string, args: string[], options: RunOptions): Promise<Buffer> {
  const env = {
    GIT_DIR: gitDir,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
    GIT_NO_REPLACE_OBJECTS: '1',
    GIT_FLUSH: '0',
    ...options.env,
  };
  return run('git', [...SETTINGS, ...args], { ...options, env });
}

/** Runs a program with no environment but PATH, and returns its output. */
export async function run(program: string, args: string[], options: RunOptions): Promise<Buffer> {
  const result = await execa(program, args, {
    cwd: options.cwd,
    env: { PATH: process.env.PATH, LC_ALL: 'C', ...options.env },
    extendEnv: false,
    ...(options.input === undefined ? { stdin: 'ignore' } : { input: options.input }),
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: { stdout: options.maxBytes ?? 2 ** 29 },
    reject: false,
  });
  if (!result.failed)
    return Buffer.from(result.stdout.buffer, result.stdout.byteOffset, result.stdout.length);
  if (result.code === 'ENOENT') {
    throw new SetupError(`Can't run ${program} in ${options.cwd}. Install it, and check that it is on PATH.`);
  }
  const stderr = Buffer.from(result.stderr ?? [])
    .toString('utf8', 0, 4000)
    .trim();
  throwIfDiskFull(stderr);
  const error = new ProgramError(`${program} failed: ${stderr || result.shortMessage}`);
  throw Object.assign(error, { exitCode: result.exitCode, isOverLimit: result.isMaxBuffer, stderr });
}

/** Gives a program's complaint the code that Node's own calls would have. */
export function throwIfDiskFull(complaint: string): void {
  if (DISK_FULL.some((pattern) => pattern.test(complaint))) {
    throw Object.assign(new Error(`The disk is full: ${complaint}`), { code: 'ENOSPC' });
  }
}

/** A value for GIT_ALTERNATE_OBJECT_DIRECTORIES. Quoted, since a home's path may hold a colon. */
export function alternates(objectFolders: string[]): { GIT_ALTERNATE_OBJECT_DIRECTORIES: string } {
  return {
    GIT_ALTERNATE_OBJECT_DIRECTORIES: objectFolders.map((folder) => JSON.stringify(folder)).join(':'),
  };
}
