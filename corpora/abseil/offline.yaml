# Six scenarios with no model: what each way of running make would put into a context, and how long it takes.
name: abseil-offline
corpus: ./corpus.yaml
engines:
  cold: { kind: script, tokenizer: o200k_base }
  warm: { kind: script, tokenizer: o200k_base, warm: true }
samples: 5

gates:
  arms: [mcp]
  baselines: [shell, guided]
  context_tokens: { min_reduction_percent: 75, min_lower_bound_percent: 75 }
  visible_bytes: { min_reduction_percent: 75, min_lower_bound_percent: 75 }
  agent_ms: { max_overhead_percent: 3 }
  solve_rate: { min_percent: 100 } # every exit code and cause was seen

arms:
  shell:
    instructions: Run make in the shell.
    polling: { after: [10s], every: 5s }
  guided:
    instructions: >-
      Run make in the shell, with -s and its output sent to a file. Read only the lines of that file that
      you need. Wait at least 30 seconds before you look at a running build.
    polling: { after: [30s, 60s], every: 60s }
  mcp:
    instructions: Run make only through the `run` tool of the `build` MCP server, and read its logs with `inspect`.
    mcp:
      build: { command: node, args: [./server.mjs, toon] }
    tools: { require: [build.run] }

tasks:
  build:
    prompt: Build the package study/. What is the exit code?
    answer: { includes: ['0'] }
    overlay: ./trim/overlay
    script:
      shell: [{ shell: make -C study all, exit: 0 }]
      guided:
        - shell: make -s -C study all > "$TMPDIR/log" 2>&1
          exit: 0
      mcp:
        - { tool: build.run, args: { args: [-C, study, all] }, fails: false }

  test:
    prompt: Run the tests of the package study/. How many cases are there?
    answer: { includes: ['6'] }
    overlay: ./trim/overlay
    script:
      shell: [{ shell: make -C study test, exit: 0, expect: '6 cases, 0 failed' }]
      guided:
        - shell: make -s -C study test > "$TMPDIR/log" 2>&1 && tail -n 1 "$TMPDIR/log"
          exit: 0
          expect: 6 cases, 0 failed
      mcp:
        - { tool: build.run, args: { args: [-C, study, test] }, fails: false, expect: '6 cases, 0 failed' }

  query:
    prompt: How many compile commands would a build of the package study/ run?
    answer: { includes: ['48'] }
    overlay: ./macro/overlay
    script:
      shell: [{ shell: make -n -C study all, exit: 0, expect: channel_48.o }]
      guided: [{ shell: make -n -C study all | grep -c '^g++', exit: 0, expect: '48' }]
      mcp: [{ tool: build.run, args: { args: [-n, -C, study, all] }, fails: false, expect: channel_48.o }]

  link-failure:
    prompt: The tests of the package study/ do not link. Which function is missing?
    answer: { includes: [WriteDigits] }
    overlay: ./deps/overlay
    script:
      shell: [{ shell: make -C study test, exit: 2, expect: WriteDigits }]
      guided:
        - shell: make -s -C study test > "$TMPDIR/log" 2>&1 || { grep -m 8 -E 'error|undefined' "$TMPDIR/log"; exit 2; }
          exit: 2
          expect: WriteDigits
      mcp:
        - { tool: build.run, args: { args: [-C, study, test] }, fails: true, expect: WriteDigits }

  test-failure:
    prompt: Run the tests of the package study/. What is the first value that fails?
    answer: { includes: ['144'] }
    overlay: ./noisy/overlay
    script:
      shell: [{ shell: make -C study test, exit: 2, expect: round trip of 144 gave 272 }]
      guided:
        - shell: make -s -C study test > "$TMPDIR/log" 2>&1 || { grep -m 8 -E 'error|undefined' "$TMPDIR/log"; exit 2; }
          exit: 2
          expect: round trip of 144 gave 272
      mcp:
        - {
            tool: build.run,
            args: { args: [-C, study, test] },
            fails: true,
            expect: round trip of 144 gave 272,
          }

  compile-failure:
    prompt: The package study/ does not compile. Which constructor is called wrongly?
    answer: { includes: [Gauge] }
    overlay: ./macro/overlay
    script:
      shell: [{ shell: make -C study all, exit: 2, expect: no matching function }]
      guided:
        - shell: make -s -C study all > "$TMPDIR/log" 2>&1 || { grep -m 8 -E 'error|undefined' "$TMPDIR/log"; exit 2; }
          exit: 2
          expect: no matching function
      mcp:
        - { tool: build.run, args: { args: [-C, study, all] }, fails: true, expect: no matching function }
