// An index of the functions, classes and methods under a folder of ES modules.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'acorn';

/**
 * Returns `{name, at, signature, parent, uses}` for each, where a method's name is `Class.method` and `uses`
 * holds `{name, at}`. Import aliases and `super` are resolved. Names are taken to be unique across files, and
 * any other method call to reach every method of that name.
 */
export function indexOf(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith('.js'));
  const symbols = files.sort().flatMap((file) => symbolsIn(join(folder, file)));
  for (const symbol of symbols) {
    symbol.uses = symbol.uses.flatMap((use) =>
      symbols
        .filter(({ name }) => (use.name.startsWith('.') ? name.endsWith(use.name) : name === use.name))
        .map(({ name }) => ({ name, at: use.at })),
    );
  }
  return symbols;
}

function symbolsIn(file) {
  const source = readFileSync(file, 'utf8');
  const { body } = parse(source, { ecmaVersion: 'latest', sourceType: 'module', locations: true });
  const at = (node) => `${file}:${node.loc.start.line}`;
  const imports = body.filter(({ type }) => type === 'ImportDeclaration').flatMap((node) => node.specifiers);
  const resolve = (name) => imports.find(({ local }) => local.name === name)?.imported?.name ?? name;

  function usesIn(node, parent) {
    if (typeof node !== 'object' || node === null) return [];
    const inner = Object.values(node).flatMap((child) => usesIn(child, parent));
    if (!node.callee) return inner;
    const { name, object, property } = node.callee;
    const owner = object?.type === 'Super' ? parent : '';
    return [{ name: property ? `${owner}.${property.name}` : resolve(name ?? ''), at: at(node) }, ...inner];
  }

  function symbolOf(name, node, code, parent) {
    const signature = source.slice(node.start, code.start).trim();
    return { name, at: at(node), signature, uses: usesIn(code, parent) };
  }

  return body
    .map((node) => node.declaration ?? node)
    .flatMap((node) => {
      if (node.type === 'FunctionDeclaration') return [symbolOf(node.id.name, node, node.body)];
      if (node.type !== 'ClassDeclaration') return [];
      const parent = resolve(node.superClass?.name);
      const methods = node.body.body
        .filter(({ type }) => type === 'MethodDefinition')
        .map((method) => symbolOf(`${node.id.name}.${method.key.name}`, method, method.value.body, parent));
      return [{ ...symbolOf(node.id.name, node, node.body), parent, uses: [] }, ...methods];
    });
}
