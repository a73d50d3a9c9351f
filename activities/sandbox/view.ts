/** What of this host a sandbox shows. */
import {
  existsSync,
  lstatSync,
  readlinkSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { SetupError } from '../../campaign/errors.ts';
import type { Sandbox } from '../../campaign/frozen.ts';
import { isWithin } from '../host/paths.ts';
import { INSIDE, type View } from './bubblewrap.ts';
import { bubblewrapPath } from './install.ts';
import { findToolchains, SYSTEM, type Toolchains } from './toolchains.ts';

// Root could read the first ones. The others would set the environment of a login shell or configure a CLI.
const PRIVATE_SYSTEM_FILES =
  'shadow shadow- gshadow gshadow- ssh ssl/private postgresql environment profile.d codex claude-code gemini-cli'
    .split(' ')
    .map((name) => `/etc/${name}`);

let toolchains: Toolchains | undefined;

/** `programs` are further folders to show read-only: an engine's installation. */
export function viewOf(sandbox: Sandbox, home: string, programs: string[] = []): View {
  toolchains ??= findToolchains();
  for (const path of [...sandbox.read, ...sandbox.write]) {
    if (!existsSync(path)) {
      throw new SetupError(
        `The sandbox is to show ${path}, which doesn't exist on this host. Create it, or take it off the list.`,
      );
    }
  }
  const openNetwork = sandbox.network === 'open';
  const resolver = openNetwork && existsSync('/etc/resolv.conf') ? [realpathSync('/etc/resolv.conf')] : [];
  const system = SYSTEM.filter((path) => existsSync(path));
  const links = system.filter((path) => lstatSync(path).isSymbolicLink());
  const implied = [
    ...system.filter((path) => !links.includes(path)),
    ...toolchains.folders,
    ...programs,
    ...resolver,
  ];
  const listed = [...sandbox.read, ...sandbox.write];

  // A listed path shows the rest of the campaign's folder; a toolchain or system folder around it must not.
  const campaignFolders = sandbox.hide
    .filter((path) => /\.(ya?ml|json)$/.test(path))
    .map((path) => dirname(path));
  const masked = [
    ...placesOf([...PRIVATE_SYSTEM_FILES, homedir(), ...campaignFolders], implied).filter(
      (place) => ![...implied, ...listed].includes(place) && !listed.some((path) => isWithin(place, path)),
    ),
    ...placesOf([home, ...sandbox.hide], [...implied, ...listed]),
  ];
  const masks = masked.filter((path) => statSync(path).isDirectory());
  const mounts = [
    ...links.map((path) => ['--symlink', readlinkSync(path), path]),
    ...[...implied, ...sandbox.read].map((path) => ['--ro-bind', path, path]),
    ['--ro-bind', passwdIn(home), '/etc/passwd'],
    ...sandbox.write.map((path) => ['--bind', path, path]),
    ...masked.map((path) => (masks.includes(path) ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path])),
  ];
  // The deeper mount wins, and at the same depth the later one.
  mounts.sort((a, b) => a.at(-1)!.split('/').length - b.at(-1)!.split('/').length);
  return {
    kind: sandbox.kind,
    program: bubblewrapPath(),
    openNetwork,
    mounts: mounts.flat(),
    masks,
    env: toolchains.env,
  };
}

/** Java and ssh look for the home here, not in HOME. */
function passwdIn(home: string): string {
  const [uid, gid] = [process.getuid!(), process.getgid!()];
  const file = join(home, `passwd-${uid}`);
  if (existsSync(file)) return file;
  const draft = `${file}.${process.pid}`;
  const shell = existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh';
  writeFileSync(
    draft,
    `${uid === 0 ? 'root' : 'agent'}:x:${uid}:${gid}::${INSIDE.profile}:${shell}\nnobody:x:65534:65534::/nonexistent:/bin/false\n`,
  );
  renameSync(draft, file);
  return file;
}

/** Everywhere that these paths would appear through the shown folders, which may be links. */
function placesOf(paths: string[], shown: string[]): string[] {
  const sources = shown.map((at) => ({ at, source: realpathSync(at) }));
  const places = paths
    .filter((path) => existsSync(path))
    .map((path) => realpathSync(path))
    .flatMap((path) =>
      sources
        .filter(({ source }) => isWithin(path, source))
        .map(({ at, source }) => join(at, relative(source, path))),
    );
  return [...new Set(places)];
}
