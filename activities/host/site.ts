import type { Ledger } from '../../db/ledger.ts';
import type { ReadBlobs } from './files.ts';

/** What running a try needs. `check` has no ledger, since it comes before anything is stored. */
export interface Site {
  home: string;
  read: ReadBlobs;
}

export interface Host extends Site {
  id: string;
  ledger: Ledger;
}

/** How a process reaches the outside from behind a firewall. Only the meter and `setup` get these. */
export function networkEnv(): Record<string, string> {
  const names = /^(NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|(https?|no)_proxy)$/i;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => names.test(name))) as Record<
    string,
    string
  >;
}
