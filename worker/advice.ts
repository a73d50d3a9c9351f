import which from 'which';

type Program = 'git' | 'npm' | 'bubblewrap' | 'postgres' | 'temporal';

/** `postgres` gives the package of one major version, or the system's usual one. */
const MANAGERS: { name: string; install: string; postgres(major: number | null): string }[] = [
  { name: 'apt-get', install: 'install', postgres: (major) => `postgresql${major ? `-${major}` : ''}` },
  { name: 'dnf', install: 'install', postgres: (major) => `postgresql${major ?? ''}-server` },
  { name: 'zypper', install: 'install', postgres: (major) => `postgresql${major ?? ''}-server` },
  { name: 'pacman', install: '-S', postgres: () => 'postgresql' },
  { name: 'apk', install: 'add', postgres: (major) => `postgresql${major ?? ''}` },
  { name: 'brew', install: 'install', postgres: (major) => `postgresql@${major ?? 18}` },
];

/** A sentence with the command that installs the program on this system. */
export function installAdvice(program: Program, major: number | null = null): string {
  const manager = MANAGERS.find(({ name }) => which.sync(name, { nothrow: true }));
  if (program === 'temporal' && manager?.name !== 'brew') {
    return 'Run `curl -sSf https://temporal.download/cli.sh | sh` and add ~/.temporalio/bin to PATH, or put micromamba on PATH.';
  }
  if (!manager) return `Install ${program} with this system's package manager.`;
  const sudo = process.getuid!() === 0 || manager.name === 'brew' ? '' : 'sudo ';
  const name = program === 'postgres' ? manager.postgres(major) : program;
  return `Run \`${sudo}${manager.name} ${manager.install} ${name}\`.`;
}
