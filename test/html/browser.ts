import { chromium } from 'playwright-core';
import which from 'which';

export function launch() {
  return chromium.launch({
    executablePath: which.sync('chromium'),
    args: ['--disable-gpu', '--disable-quic'],
  });
}
