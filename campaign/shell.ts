/** Reads a shell line just far enough to tell which programs it starts. */

const PREFIX =
  /^(?:\w+=.*|-.*|\d[\d.]*[smhd]?|[{!]|if|then|else|do|while|until|(?:\S*\/)?(?:env|exec|command|time|timeout|nice|nohup|setsid|stdbuf|xargs|sudo|sh|bash|zsh|dash))$/;
const HEREDOC = /<<-?\s*['"]?(\w+)['"]?/;
const LOOKED_UP = /"?(?:\$\(|`)(?:which|command -v|type -P) ([\w.+-]+)[)`]"?/g;
const QUOTED_OR_SUBSTITUTED = /'[^']*'|\$\(([^()]*)\)|`([^`]*)`/g;
const TOKEN = /'[^']*'|"(?:[^"\\]|\\.)*"|[;&|()\n]|[^\s;&|()'"]+/gs;

/**
 * The commands of a shell line, each from its program on. It reads past wrappers and into `sh -c` and `$(…)`,
 * and not into other quoted text or here-documents, where a path is only mentioned.
 */
export function simpleCommands(line: string): string[][] {
  const commands: string[][] = [[]];
  const nested: string[] = [];
  const text = withoutHeredocs(line)
    .replaceAll('\\\n', ' ')
    .replace(LOOKED_UP, '/$1')
    .replace(QUOTED_OR_SUBSTITUTED, (whole, inner?: string, ticked?: string) =>
      whole.startsWith("'") ? whole : (nested.push(inner ?? ticked!), '$'),
    );
  let previous = '';
  for (const [token] of text.matchAll(TOKEN)) {
    const words = commands.at(-1)!;
    const word = /^['"]/.test(token) ? token.slice(1, -1) : token;
    const isOption = words.length === 0 && previous === 'command' && /^-[vV]$/.test(word);
    if (/^[;&|()\n]$/.test(token)) commands.push([]);
    else if (words.length > 0 || isOption) words.push(word);
    else if (/^-\w*c$/.test(previous) && word !== token) commands.push(...simpleCommands(word));
    else if (!PREFIX.test(word) && !(previous.endsWith('=') && word !== token)) words.push(word);
    previous = token;
  }
  return [...commands.filter((words) => words.length > 0), ...nested.flatMap(simpleCommands)];
}

function withoutHeredocs(text: string): string {
  let end: string | undefined;
  return text
    .split('\n')
    .filter((line) => {
      const inside = end !== undefined;
      end = inside ? (line.trim() === end ? undefined : end) : HEREDOC.exec(line)?.[1];
      return !inside;
    })
    .join('\n');
}
