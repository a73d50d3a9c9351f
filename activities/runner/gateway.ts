/** The one way out of the sandbox: the meter, and the relay to an arm's HTTP servers. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server as HttpServer } from 'node:http';
import type { AddressInfo, Server } from 'node:net';
import type { MeteredResponse } from '../../campaign/response.ts';
import type { Stop } from '../../campaign/run.ts';
import { relay } from '../mcp/relay.ts';
import { createMeter } from '../meter/meter.ts';
import type { HeldSecrets, Job, MeteredAgent } from './job.ts';

export interface Hooks {
  admit(): Promise<boolean>;
  onResponse(response: MeteredResponse): void;
  onStop(stop: Stop): void;
}

export interface Gateway {
  url: string;
  token: string;
  /** Set where the sandbox has a network of its own, and the socket must be made inside it. */
  portInside: number | undefined;
  relayUrl(server: string): string;
  listenOn(socket: Server): void;
  waitedMs(): number;
  /** Waits for the responses in flight, whose usage is still to come. */
  drain(mostMs: number): Promise<void>;
}

const PORT_INSIDE = 47113;

export async function openGateway(job: Job, secrets: HeldSecrets, hooks: Hooks): Promise<Gateway> {
  // On the host's own loopback, other users could reach it too.
  const token = `steelyard-${randomBytes(16).toString('hex')}`;
  const meter = job.agent.kind === 'metered' ? await meterFor(job, job.agent, secrets, token, hooks) : null;
  const relayPath = (server: string): string => `/mcp/${token}/${server}`;

  const server = createServer({ requestTimeout: 0 }, (request, response) => {
    const [name, target] = Object.entries(job.arm.mcp).find(([key]) => request.url === relayPath(key)) ?? [];
    if (name && target && 'url' in target)
      relay(request, response, { url: target.url, headers: { ...target.headers, ...secrets.headers[name] } });
    else if (meter) meter.handle(request, response);
    else response.writeHead(404).end();
  });
  const isolated = job.view.kind === 'bubblewrap' && !job.view.openNetwork;
  const url = `http://127.0.0.1:${isolated ? PORT_INSIDE : await listenOnHost(server)}`;
  return {
    url,
    token,
    portInside: isolated ? PORT_INSIDE : undefined,
    relayUrl: (name) => url + relayPath(name),
    listenOn: (socket) => void server.listen(socket),
    waitedMs: () => meter?.waitedMs() ?? 0,
    drain: async (mostMs) => meter?.drain(mostMs),
  };
}

async function meterFor(
  job: Job,
  agent: MeteredAgent,
  secrets: HeldSecrets,
  token: string,
  hooks: Hooks,
): Promise<ReturnType<typeof createMeter>> {
  const { kind, model, base_url } = agent.engine;
  const standIn =
    agent.moves && (await (await import('../meter/stand-in.ts')).startStandIn(kind, agent.moves));
  return createMeter({
    kind,
    model,
    baseUrl: standIn?.url ?? base_url,
    credential: secrets.credential ?? { headers: {}, secrets: [] },
    token,
    hostedTools: job.arm.hosted_tools,
    cap: agent.cap,
    prices: agent.prices,
    ...hooks,
  });
}

async function listenOnHost(server: HttpServer): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}
