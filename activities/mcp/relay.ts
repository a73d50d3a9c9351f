import http, { type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import { pipeline } from 'node:stream';

const METHODS = ['POST', 'GET', 'DELETE'];
/** All that streamable HTTP needs, either way. Cookies, credentials and routing headers stay behind. */
const PASSED = /^(accept|content-(type|length|encoding)|last-event-id|mcp-.+)$/;

/**
 * Streams one request from the sandbox to an arm's MCP server, adding its headers. The request's own path
 * is ignored and no redirect is followed, so the sandbox reaches that URL and nothing else.
 */
export function relay(
  req: IncomingMessage,
  res: ServerResponse,
  { url, headers }: { url: string; headers: Record<string, string> },
): void {
  const refuse = (status: number, reason: string): void => {
    if (res.headersSent) res.destroy();
    else res.writeHead(status, { 'content-type': 'text/plain' }).end(reason);
  };
  if (!METHODS.includes(req.method!)) return refuse(405, `Expected ${METHODS.join(', ')}`);

  const options = { method: req.method, headers: { ...passed(req.headers), ...headers }, agent: false };
  const outgoing = (new URL(url).protocol === 'https:' ? https : http).request(url, options, (reply) => {
    const status = reply.statusCode!;
    if (status >= 300 && status < 400) {
      return refuse(502, `The server redirects to ${reply.headers.location}. Give that as its url.`);
    }
    res.writeHead(status, passed(reply.headers)).flushHeaders();
    pipeline(reply, res, () => {});
  });
  outgoing.on('error', (error) => refuse(502, `The server could not be reached: ${error.message}`));
  res.on('close', () => outgoing.destroy());
  req.pipe(outgoing);
}

function passed(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => PASSED.test(name)));
}
