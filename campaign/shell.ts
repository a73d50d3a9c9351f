/** Reads a shell line just far enough to tell which programs it starts. */
const PREFIX =
  /^(?:\w+=.*|-.*|\d[\d.]*[smhd]?|[{!]|if|then|else|do|while|until|(?:\S*\/)?(?:env|exec|command|time|timeout|nice|nohup|setsid|stdbuf|xargs|sudo|sh|bash|zsh|dash))$/;
const HEREDOC = /<<-?\s*['"]?(\w+)['"]?/;
const TOKEN = /'[^']*'|"(?:[^"\\]|\\.)*"|[;&|()`\n]|[^\s;&|()`'"]+/gs;

/**
 * The commands of a shell line, each from its program on. It reads past wrappers and into `sh -c`, and not
 * into other quoted text or here-documents, where a path is only mentioned.
 */
export function simpleCommands(line: string): string[][] {
  const commands: string[][] = [[]];
  let previous = '';
  const direct = withoutHeredocs(line).replace(
    /"?(?:\$\(|`)(?:which|command -v|type -P) (\S+?)[)`]"?/g,
    '/$1',
  );
  for (const [token] of direct.matchAll(TOKEN)) {
    const words = commands.at(-1)!;
    const word = /^['"]/.test(token) ? token.slice(1, -1) : token;
    if (/^[;&|()`\n]$/.test(token)) commands.push([]);
    else if (words.length === 0 && /^-\w*c$/.test(previous)) commands.push(...simpleCommands(word));
    else if (words.length === 0 && previous.endsWith('='))
      previous = ''; // the quoted value of an assignment
    else if (words.length > 0 || !PREFIX.test(word) || (previous === 'command' && /^-[vV]$/.test(word)))
      words.push(word);
    previous = token;
  }
  return commands.filter((words) => words.length > 0);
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
