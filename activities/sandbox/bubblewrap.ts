import type { Sandbox } from '../../campaign/frozen.ts';

/** What of the host a sandbox shows. Plain data, so that the worker can hand it to a runner. */
export interface View {
  kind: Sandbox['kind'];
  /** Bubblewrap's path. */
  program: string;
  openNetwork: boolean;
  /** Bubblewrap's arguments for the host's part of the file system. */
  mounts: string[];
  /** The empty folders among them, to make read-only once everything is in place. */
  masks: string[];
  env: { PATH: string } & Record<string, string>;
}

/** The folders of one run, as the host has them. The last three are read-only inside. */
export interface Folders {
  workspace: string;
  profile: string;
  tmp: string;
  /** Shims, server configurations and the reports' pipe. */
  kit?: string;
  /** The arm's snapshotted files. */
  arm?: string;
  /** Steelyard's own programs that run inside. */
  programs?: string;
}

/** The same in every attempt, so that no path tells the arms apart. */
export const INSIDE: Required<Folders> = {
  workspace: '/workspace',
  profile: '/home/agent',
  tmp: '/tmp',
  kit: '/steelyard/kit',
  arm: '/steelyard/arm',
  programs: '/steelyard/programs',
};

// Root could remount a read-only bind, unless it has no capabilities.
export const ISOLATION = [
  '--unshare-all',
  '--cap-drop',
  'ALL',
  '--die-with-parent',
  '--new-session',
  '--as-pid-1',
];

/** The folders as the command will see them. */
export function seenFrom<T extends Folders>(view: View, folders: T): T {
  return view.kind === 'none' ? folders : (INSIDE as T);
}

export function bubblewrapArgs(view: View, folders: Folders): string[] {
  const bind = (flag: string, name: keyof Folders): string[] =>
    folders[name] ? [flag, folders[name], INSIDE[name]] : [];
  return [
    ISOLATION,
    view.openNetwork ? ['--share-net'] : [],
    ['--hostname', 'localhost', '--proc', '/proc', '--dev', '/dev'],
    // Every writable place is on disk: files in memory would escape the memory limit.
    ...[INSIDE.tmp, '/var/tmp', '/dev/shm'].map((path) => ['--bind', folders.tmp, path]),
    view.mounts,
    ...(['workspace', 'profile'] as const).map((name) => bind('--bind', name)),
    ...(['kit', 'arm', 'programs'] as const).map((name) => bind('--ro-bind', name)),
    ...[...view.masks, '/dev', '/'].map((path) => ['--remount-ro', path]),
    ['--chdir', INSIDE.workspace],
  ].flat();
}
