/** A program: stops the services of a command that a signal or a closed pipe ended before it could. */
import { leaveUsers } from './lifecycle.ts';
import type { Service } from './state.ts';

const [home, ...needs] = process.argv.slice(2);
await leaveUsers(home!, needs as Service[], new Map());
