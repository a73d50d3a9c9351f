import { closeSync, lstatSync, openSync, readSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import { ARM_ROOT } from '../../campaign/frozen.ts';
import { shown, type Place } from '../../campaign/spec-place.ts';
import { isWithin } from '../host/paths.ts';
import { walk, type Item } from './inputs.ts';
import { existing, folderOf, lineage, pathAt, statOf } from './paths.ts';

const SYSTEM = [
  ...['bin', 'sbin', 'lib', 'lib64', 'libexec', 'include', 'share', 'local'].map((name) => `/usr/${name}`),
  ...['bin', 'sbin', 'lib', 'lib64', 'etc', 'opt', 'nix', 'snap', 'dev', 'proc', 'sys'].map(
    (name) => `/${name}`,
  ),
];

export interface Reach {
  read: string[];
  write: string[];
  hidden: Set<string>;
}

/** A value once the layout of the snapshot is known. */
export type Rewrite = () => string;

/** Finds the files that an arm's servers need, and lays them out below `ARM_ROOT`. */
export class ArmFiles {
  /** What stays on the host. */
  readonly fingerprint = new Set<string>();
  private readonly reach: Reach;
  private readonly system: string[];
  private readonly files = new Set<string>();
  private readonly links = new Map<string, string>();
  private readonly named = new Set<string>();
  private roots: string[] = [];

  constructor(arm: Place, reach: Reach) {
    this.reach = reach;
    // A project kept in /opt is still a project.
    this.system = SYSTEM.filter((folder) => !isWithin(folderOf(arm), folder));
  }

  /** Takes in a server's command, argument or variable. Most are not paths, and stay as written. */
  value(place: Place, value: string, role: 'command' | 'argument' | 'variable'): Rewrite {
    const [, flag = '', written = ''] = /^(--?[\w-]+=)?(.*)$/s.exec(value)!;
    const asWritten = (): string => value;
    if (role === 'command' && !value.includes('/')) {
      if (/\s/.test(value))
        place.fault(`expected one program, got ${shown(value)}. Put its arguments in \`args\`.`);
      this.fingerprint.add(value);
      return asWritten;
    }
    const path = pathAt(place, written);
    const certain = role === 'command' || /^(\.\.?|~)\/./.test(written);
    const possible = role === 'argument' || written.startsWith('/');
    if (!certain && !(possible && statOf(path)?.isFile())) return asWritten;
    if (this.reach.write.some((folder) => isWithin(path, folder))) return () => flag + path;
    const real = existing(place, written, role === 'command' ? 'file' : 'file or folder');
    if (real === null || this.refuseHidden(place, real)) return asWritten;
    const stays = [path, real].find((candidate) => this.staysOnHost(candidate));
    if (stays === real && real !== path && statOf(join(path, '../../pyvenv.cfg'))) {
      const advice = 'List its folder under `sandbox.read`.';
      place.fault(`expected a program that can be copied, got a Python virtual environment. ${advice}`);
    }
    if (stays) {
      if (statOf(real)!.isFile() && !/^\/(dev|proc|sys)\//.test(real)) this.fingerprint.add(stays);
      return () => flag + stays;
    }
    this.take(place, real);
    return () => flag + join(ARM_ROOT, this.placed(real));
  }

  /** Takes in an entry of `files`. */
  add(place: Place, written: string): void {
    const real = existing(place, written, 'file or folder');
    if (real === null || this.refuseHidden(place, real)) return;
    this.include(pathAt(place, written));
    this.take(place, real);
  }

  /** Adds what the JavaScript imports, and fixes the layout. */
  async finish(): Promise<Item[]> {
    const entries = [...this.named].filter(isJavaScript);
    if (entries.length > 0) {
      const { nodeFileTrace } = await import('@vercel/nft');
      const ignore = (path: string): boolean => this.isLeftOut(`/${path}`);
      // A server's working folder is the workspace, so nothing is looked for from there.
      const options = { base: '/', processCwd: '/dev/null', ignore, moduleSyncCatchall: true };
      for (const path of (await nodeFileTrace(entries, options)).fileList) this.include(`/${path}`);
    }
    const copied = new Set([...this.files].flatMap(lineage));
    // A link is kept only where it still leads somewhere.
    const links = [...this.links].filter(([, target]) => copied.has(target) || this.isSystem(target));
    const inner = links.flatMap(([path, target]) => (this.isSystem(target) ? [path] : [path, target]));
    this.roots = rootsOf([...this.files, ...inner]);
    return [
      ...[...this.files].map((from) => ({ path: this.placed(from), from })),
      ...links.map(([from, target]) => {
        const path = this.placed(from);
        return {
          path,
          link: this.isSystem(target) ? target : relative(dirname(path), this.placed(target)) || '.',
        };
      }),
    ];
  }

  private take(place: Place, real: string): void {
    if (statOf(real)!.isFile()) {
      this.named.add(real);
      this.files.add(real);
      return;
    }
    const paths = walk(place, real, (path) => this.isLeftOut(path));
    if (paths.length === 0) place.fault(`expected files to copy, got none in ${real}. Remove the entry.`);
    for (const path of paths) this.include(path);
  }

  private include(path: string): void {
    if (!statOf(path)) return;
    const real = realpathSync.native(path);
    if (this.isHidden(real)) return;
    const stats = lstatSync(path);
    if (stats.isSymbolicLink())
      this.links.set(join(realpathSync.native(dirname(path)), basename(path)), real);
    else if (stats.isFile()) this.files.add(real);
  }

  private placed(path: string): string {
    const index = this.roots.findIndex((root) => isWithin(path, root));
    return join(this.roots.length > 1 ? String(index + 1) : '', relative(this.roots[index]!, path));
  }

  private refuseHidden(place: Place, path: string): boolean {
    if (!this.isHidden(path)) return false;
    const got = `${path}, which is held out, a solution or a campaign file`;
    place.fault(
      `expected a file that the agent may read, got ${got}. Keep the arm's files apart from those.`,
    );
    return true;
  }

  private isLeftOut(path: string): boolean {
    return this.isHidden(path) || this.isSystem(path) || isPrivate(path);
  }

  private isHidden(path: string): boolean {
    return lineage(path).some((folder) => this.reach.hidden.has(folder));
  }

  private isSystem(path: string): boolean {
    return path === process.execPath || this.system.some((folder) => isWithin(path, folder));
  }

  private staysOnHost(path: string): boolean {
    return this.isSystem(path) || this.reach.read.some((folder) => isWithin(path, folder));
  }
}

function isJavaScript(file: string): boolean {
  if (/\.[cm]?js$/.test(file)) return true;
  const head = Buffer.alloc(128);
  const descriptor = openSync(file, 'r');
  readSync(descriptor, head);
  closeSync(descriptor);
  return /^#!.*\bnode\b/.test(head.toString());
}

/**
 * The common folder of the paths. Where they lie in several trees, such as a home and /srv, there is one for
 * each, so that no user's name is stored.
 */
function rootsOf(paths: string[]): string[] {
  const roots = new Map<string, string>();
  for (const path of paths.toSorted()) {
    const tree = isWithin(path, homedir()) ? homedir() : /^(\/(home|Users))?\/[^/]*/.exec(path)![0];
    // Node finds packages only in a folder named node_modules, so that name must stay in the layout.
    const root = roots.get(tree) ?? dirname(path).replace(/\/node_modules(\/.*)?$/, '');
    roots.set(
      tree,
      lineage(root || '/').find((folder) => isWithin(path, folder))!,
    );
  }
  // The deepest comes first, since one tree may hold another.
  return [...roots.values()].sort((a, b) => b.length - a.length);
}

/** A `.env` file holds secrets, and what is copied is stored. */
export function isPrivate(path: string): boolean {
  return /\/\.(git(\/|$)|npmrc$|env(\.[^/]*)?$)/.test(path);
}
