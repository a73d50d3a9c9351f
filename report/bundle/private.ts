/** Finds what a campaign gives away about its owner: paths on their host, and secrets typed into it. */
import { dirname } from 'node:path';
import type { Frozen } from '../../campaign/frozen.ts';

export const MASK = '[REDACTED]';

/** What the exporting host knows beyond the frozen campaign. */
export interface Locals {
  file: string | null;
  /** By placeholder. */
  folders: Record<string, string>;
  home: string | null;
  fingerprinted: string[];
  hosts: { id: string; name: string }[];
}

export interface LocalPath {
  path: string;
  placeholder: string;
  /** False where it only looks like a path: `/api/v1` in a command may be a route, and so in source code too. */
  certain: boolean;
}

/** The same on every host, or within every sandbox. */
const PUBLIC_PATH =
  /^\/((usr|bin|sbin|lib|lib64|etc|dev|proc|sys|workspace|steelyard|home\/agent)(\/|$)|(tmp|var\/tmp|var|opt|home)?\/?$)/;
const PATH_IN_COMMAND = /(?<=^|[\s'"=:,(]|file:\/\/|(^|\s)-[A-Za-z])\/[^\s/'":;,)|&<>][^\s'":;,)|&<>]*/g;

const SECRET_NAME =
  /((?<!(sort|order|group|cache|primary|foreign|partition|public)[_-]?)key|token|secret|passw(or)?d|passphrase|credentials?|authorization|cookie|dsn|(^|[_-])(pass|pwd|pat|auth|sig|signature))([_-](\d+|id|base|value|prod|dev))?$/i;
const PLAIN_HEADER = /^(accept|content-|user-agent)|version$/i;
/** `NAME=value`, `?name=value`, `--name value` and `Name: value`. */
const ASSIGNMENT =
  /(?<![\w-])(?=(--[\w-]+(?= )|[\w-]+(?==|: ))[=: ] ?["']?(?:(?:Bearer|Basic|Token) )?([^\s"'&;]+))/g;
const LOGIN = /https?:\/\/([^\s/@]+)@|:\/\/[^\s/@:]*:([^\s/@]+)@/g;

export function localPaths(frozen: Frozen | null, locals: Locals): LocalPath[] {
  const found: LocalPath[] = [];
  const add = (written: string, placeholder: string | null, certain: boolean): void => {
    const path = written.replace(/^file:\/\/|\/+$/g, '');
    if (!path.startsWith('/') || PUBLIC_PATH.test(path)) return;
    const covers = (other: LocalPath): boolean =>
      placeholder ? other.path === path : `${path}/`.startsWith(`${other.path}/`);
    if (found.some(covers) || (!placeholder && path === locals.home)) return;
    const number = found.filter((other) => other.placeholder.startsWith('<path-')).length + 1;
    found.push({ path, placeholder: placeholder ?? `<path-${number}>`, certain });
  };
  if (locals.file && dirname(locals.file) !== locals.home) add(dirname(locals.file), '<campaign>', true);
  for (const [placeholder, path] of Object.entries(locals.folders)) add(path, placeholder, true);
  if (frozen) {
    const { tasks, engines, arms, sandbox } = frozen;
    const listed = [
      ...tasks.map(({ corpus }) => corpus.repo),
      ...engines.flatMap((engine) => ('bin' in engine && engine.bin) || []),
      ...arms.flatMap((arm) => arm.fingerprint),
      ...[sandbox.read, sandbox.write, sandbox.hide, locals.fingerprinted].flat(),
    ];
    for (const path of listed.sort()) add(path, null, true);
    const guessed = settingsOf(frozen).flatMap(([, text]) => text.match(PATH_IN_COMMAND) ?? []);
    // A value that is one path may have spaces in it.
    const whole = settingsOf(frozen).flatMap(([key, text]) =>
      key !== 'run' && /^\/[^:]*$/.test(text) ? text : [],
    );
    const cut = (path: string): boolean => whole.some((text) => text.startsWith(`${path} `));
    for (const path of [...whole, ...guessed.filter((one) => !cut(one))].sort()) add(path, null, false);
  }
  // Last, since the names of the folders below it say too much as well.
  if (locals.home) add(locals.home, '<home>', true);
  return found;
}

/** Masks the arms' headers and secret-looking variables and flags, however short or plain their values are. */
export function maskSettings(frozen: Frozen): Frozen {
  const masked = structuredClone(frozen);
  for (const arm of masked.arms) {
    for (const holder of [arm, ...Object.values(arm.mcp)]) {
      const values = 'env' in holder ? holder.env : holder.headers;
      for (const key of Object.keys(values)) if ('url' in holder || SECRET_NAME.test(key)) values[key] = MASK;
      if ('args' in holder) holder.args = holder.args.map(maskArgument);
    }
  }
  return masked;
}

function maskArgument(argument: string, index: number, all: string[]): string {
  const isSecret = (flag = ''): boolean => /^--[\w-]+$/.test(flag) && SECRET_NAME.test(flag);
  const [flag, value] = argument.split('=', 2);
  if (value !== undefined && isSecret(flag)) return `${flag}=${MASK}`;
  return isSecret(all[index - 1]) && !argument.startsWith('-') ? MASK : argument;
}

/** The values to hunt for everywhere. Plain words and numbers are not among them: source code has those too. */
export function typedSecrets(frozen: Frozen): string[] {
  const headers = frozen.arms
    .flatMap((arm) => Object.values(arm.mcp))
    .flatMap((server) => ('url' in server ? Object.entries(server.headers) : []))
    .flatMap(([key, value]) =>
      PLAIN_HEADER.test(key) ? [] : [value, value.replace(/^(Bearer|Basic|Token) /i, '')],
    );
  const settings = settingsOf(frozen).flatMap(([key, text]) => [
    ...(SECRET_NAME.test(key) ? [text] : []),
    ...[...text.matchAll(ASSIGNMENT)].flatMap(([, name, value]) => (SECRET_NAME.test(name!) ? value! : [])),
    ...[...text.matchAll(LOGIN)].map(([, login, password]) => login ?? password!),
  ]);
  const plain = /^(.{0,5}|[A-Z]?[a-z]{1,11}|\d{1,11}|[$<].*|\{\{.*)$/;
  return [...new Set([...headers, ...settings])].filter(
    (value) => !plain.test(value) && !value.includes(MASK),
  );
}

/** Every string that configures a program, with its key. Prose and the names of variables are left out. */
function settingsOf({ engines, arms, tasks }: Frozen): [key: string, text: string][] {
  const skipped = ['instructions', 'instruction_files', 'secret_headers', 'secrets', 'fingerprint', 'bin'];
  const walk = (key: string, value: unknown): [string, string][] => {
    if (typeof value === 'string') return [[key, value]];
    if (typeof value !== 'object' || value === null) return [];
    const inner = Object.entries(value).flatMap(([name, item]) =>
      skipped.includes(name) ? [] : walk(name, item),
    );
    return key === 'args' && Array.isArray(value) ? [...inner, ['run', value.join(' ')]] : inner;
  };
  const commands = tasks.flatMap(({ corpus, verify, answer }) => [
    corpus.setup,
    verify?.run,
    answer?.script?.run,
  ]);
  const repos = tasks.map(({ corpus }) => corpus.repo).filter((repo) => !repo.startsWith('/'));
  return [
    ...walk('', [engines, arms]),
    ...[...new Set([...commands, ...repos])].flatMap((run) => walk('run', run)),
  ];
}
