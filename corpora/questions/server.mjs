// The study's subject: answers questions about the symbols under src/ without showing the files.
import { serve } from '../common/serve.mjs';
import { indexOf } from './symbols.mjs';

const symbols = indexOf('src');
const NAME = { type: 'string', description: 'A function, a class or Class.method' };

serve('symbols', {
  signature: lookup('Where a symbol is defined, with its parameters.', ({ at, signature }) => [
    `${at} ${signature}`,
  ]),
  usages: lookup('Every call of a symbol, also under an alias: where, and in which function.', (symbol) =>
    symbols.flatMap((user) =>
      user.uses.filter(({ name }) => name === symbol.name).map(({ at }) => `${at} ${user.name}`),
    ),
  ),
  subclasses: lookup('Every class below a class.', subclassesOf),
  dependencies: lookup('Everything that a function calls, directly or not.', (symbol) =>
    [...pathsFrom(symbol).keys()].slice(1),
  ),
  call_path: {
    description: 'A shortest chain of calls from one function to another, if there is one.',
    properties: { from: NAME, to: NAME },
    required: ['from', 'to'],
    call: ({ from, to }) => ({ text: pathsFrom(find(from)).get(find(to).name)?.join(' > ') ?? 'none' }),
  },
});

function lookup(description, linesOf) {
  const call = ({ name }) => ({ text: linesOf(find(name)).join('\n') || 'none' });
  return { description, properties: { name: NAME }, required: ['name'], call };
}

function find(wanted) {
  const symbol = symbols.find(({ name }) => name === wanted);
  if (!symbol) throw new Error(`No symbol is named ${wanted}. A method is written Class.method.`);
  return symbol;
}

function subclassesOf(symbol) {
  return symbols
    .filter(({ parent }) => parent === symbol.name)
    .flatMap((child) => [`${child.at} ${child.signature}`, ...subclassesOf(child)]);
}

/** Breadth first: a Map's iterator also visits what is added on the way. */
function pathsFrom(start) {
  const paths = new Map([[start.name, [start.name]]]);
  for (const [caller, path] of paths) {
    for (const { name } of find(caller).uses) if (!paths.has(name)) paths.set(name, [...path, name]);
  }
  return paths;
}
