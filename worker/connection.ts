/** Which Temporal server a home uses: its own, or the one that the `TEMPORAL_*` settings name. */
import { randomInt } from 'node:crypto';
import { loadClientConnectConfig, type ClientConnectConfig } from '@temporalio/envconfig';
import { InputError, messageOf } from '../campaign/errors.ts';
import { readText, remember, replaceText, servicePath } from './state.ts';

export interface TemporalSettings {
  connectionOptions: ClientConnectConfig['connectionOptions'] & { address: string };
  namespace: string;
}

/** The local server's port can change when it restarts, so read this again before each new connection. */
export function temporalSettings(home: string): TemporalSettings {
  const local = (): string => `127.0.0.1:${localPort(home)}`;
  return externalTemporal(home) ?? { connectionOptions: { address: local() }, namespace: 'default' };
}

/** Null when the home uses its own server. */
export function externalTemporal(home: string): TemporalSettings | null {
  // A default profile that was set up for other work must not capture campaigns unasked.
  if (!Object.entries(process.env).some(([name, value]) => name.startsWith('TEMPORAL_') && value))
    return null;
  const { connectionOptions, namespace = 'default' } = loadSettings();
  const { address } = connectionOptions;
  // A shell may still hold the address that `steelyard env` printed before the port moved.
  if (address && !portsOf(home).some((port) => address === `127.0.0.1:${port}`)) {
    return { connectionOptions: { ...connectionOptions, address }, namespace };
  }
  if (namespace !== 'default' || connectionOptions.tls) {
    throw new InputError(
      'The Temporal settings have a namespace, TLS or an API key, and no address of a server that takes them. ' +
        'Set TEMPORAL_ADDRESS to that server, or remove them to use the local one.',
    );
  }
  return null;
}

export function localPort(home: string): number {
  return Number.parseInt(remember(portsPath(home), () => String(randomPort())));
}

export function moveLocalPort(home: string): void {
  replaceText(portsPath(home), [randomPort(), ...portsOf(home)].join('\n'));
}

function loadSettings(): ClientConnectConfig {
  const set = Object.entries(process.env).filter((entry): entry is [string, string] => Boolean(entry[1]));
  try {
    return loadClientConnectConfig({ overrideEnvVars: Object.fromEntries(set) });
  } catch (error) {
    throw new InputError(`The TEMPORAL_* settings can't be read: ${messageOf(error)}`);
  }
}

/** Below the range that the kernel hands out, so no connection takes it while the server is down. */
function randomPort(): number {
  return randomInt(10_000, 32_768);
}

/** The current port first, then the former ones. */
function portsOf(home: string): string[] {
  return readText(portsPath(home)).split('\n').filter(Boolean);
}

function portsPath(home: string): string {
  return servicePath(home, 'temporal.port');
}
