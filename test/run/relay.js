// node relay.js PORT SOCKET …: serves each Unix socket on a TCP port, inside a network namespace.
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const args = process.argv.slice(2);
while (args.length > 0) {
  const [port, path] = args.splice(0, 2);
  createServer((client) => pipeline(client, connect(path), client, () => {})).listen(Number(port));
}
