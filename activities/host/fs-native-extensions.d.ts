// Pinned at 1.5.0, which has no types: 1.6 crashes on Node 20.
declare module 'fs-native-extensions' {
  export function tryLock(fd: number, options?: { shared?: boolean }): boolean;
}
