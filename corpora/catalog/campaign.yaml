# What does merely loading an MCP server add to a request? See README.md.
name: catalog
corpus:
  repo: ../common/blank.bundle
  sha: 4cfcc1c821b822aa82e411c0465089227a5129c1
  setup: npm install --prefix . --no-save --ignore-scripts @modelcontextprotocol/server-filesystem@2026.8.31
engines: # one CLI in two host modes, so that each mode has its own control
  deferred: &codex { kind: codex, version: 0.177.4, model: gpt-6.1-sol }
  loaded: *codex
samples: 3
budget: { usd: 5, per_attempt: { usd: 0.25 } }
limits: { time: 3m, memory: 4GiB, cpus: 1, processes: 192 }

arms:
  none: {}
  all:
    mcp:
      files:
        command: node
        args: &server [node_modules/@modelcontextprotocol/server-filesystem/dist/index.js, .]
    # What `schemas: loaded` sets, but for one engine only.
    engines: &modes
      loaded: { settings: { mcp_servers: { files: { omit_tools_from: [deferred] } } } }
  subset:
    mcp:
      files: { command: node, args: *server, tools: [read_text_file] }
    engines: *modes

tasks:
  load:
    prompt: Reply with the one word LOADED, and call no tool.
    answer: { equals: LOADED }
    rules: { no_tools: true, one_turn: true }
