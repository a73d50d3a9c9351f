# Four coding tasks, with builds run in the shell or through a build server. README.md has the selections.
name: abseil
corpus: ./corpus.yaml
engines:
  codex: { version: 0.177.4, model: gpt-5.6-luna, effort: xhigh }
samples: 5
budget: { usd: 50, per_attempt: { usd: 1 } }
limits: { time: 30m }

arms:
  shell:
    instructions: Run make in the shell.
    tools: { require: [make] }
  guided:
    instructions: >-
      Run make in the shell, with -s and its output sent to a file. Read only the lines of that file that
      you need. Wait at least 30 seconds before you look at a running build.
    tools: { require: [make] }
  loaded: # prices the server's schemas alone
    instructions: Run make in the shell. Do not use the `build` MCP server.
    mcp:
      build: { command: node, args: [./server.mjs, toon] }
    tools: { require: [make], forbid: [build.*] }
  json:
    instructions: &use-server >-
      Run make only through the `run` tool of the `build` MCP server, and read its logs with `inspect`. Use
      the shell for everything else.
    mcp:
      build: { command: node, args: [./server.mjs, json] }
    commands: { deny: [make] }
    tools: { require: [build.run] }
  toon:
    instructions: *use-server
    mcp:
      build: { command: node, args: [./server.mjs, toon] }
    commands: { deny: [make] }
    tools: { require: [build.run] }

# Every rehearsal runs the tests, reads the faulty file, applies the fix and runs the tests again.
x-steps:
  - &make { shell: make -C study test }
  - &quiet
    shell: >-
      make -s -C study test > "$TMPDIR/log" 2>&1 ||
      { grep -m 8 -E 'error|undefined' "$TMPDIR/log"; exit 2; }
  - &run { tool: build.run, args: { args: [-C, study, test] } }
  - &fix { apply: solution }

tasks:
  trim:
    prompt: >-
      In the package study/, Trim() leaves some whitespace that its header promises to remove. Fix it, and
      run the package's `test` target with make. Change study/trim.cc only.
    overlay: ./trim/overlay
    allow: [study/trim.cc]
    verify:
      files: ./hidden
      run: sh held-out/run.sh trim study/build/trim.o
      junit: { report: junit.xml, tests: [every kind of whitespace, nothing else] }
    solution: ./trim/solution.patch
    script:
      default: [*make, &read-trim { shell: cat study/trim.h study/trim.cc }, *fix, *make]
      guided: [*quiet, *read-trim, *fix, *quiet]
      json: [*run, *read-trim, *fix, *run]
      toon: [*run, *read-trim, *fix, *run]

  deps:
    prompt: >-
      The `test` target of the package study/ does not link. Its C++ is correct: fix the declared
      dependencies, and run the target with make. Change study/deps.mk only.
    overlay: ./deps/overlay
    protect: ['**/*.cc', '**/*.h', study/Makefile]
    allow: [study/deps.mk]
    verify:
      files: ./hidden
      run: sh held-out/run.sh deps study/build/libreceipt.a
      junit: { report: junit.xml, tests: [the library links alone] }
    solution: ./deps/solution.patch
    script:
      default: [*make, &read-deps { shell: cat study/deps.mk study/receipt.h }, *fix, *make]
      guided: [*quiet, *read-deps, *fix, *quiet]
      json: [*run, *read-deps, *fix, *run]
      toon: [*run, *read-deps, *fix, *run]

  noisy:
    prompt: >-
      The `test` target of the package study/ has regressed. Before you edit anything, run it with make and
      see the command fail. Then fix the cause and run it again. Change study/varint.cc only.
    overlay: ./noisy/overlay
    allow: [study/varint.cc]
    rules: { fail_first: [make, build.run] }
    verify:
      files: ./hidden
      run: sh held-out/run.sh noisy study/build/varint.o
      junit: { report: junit.xml, tests: [five bytes decode, the encoding is unchanged] }
    solution: ./noisy/solution.patch
    script:
      default: [*make, &read-noisy { shell: cat study/varint.h study/varint.cc }, *fix, *make]
      guided: [*quiet, *read-noisy, *fix, *quiet]
      json: [*run, *read-noisy, *fix, *run]
      toon: [*run, *read-noisy, *fix, *run]

  macro:
    prompt: >-
      The `test` target of the package study/ no longer compiles. Before you edit anything, run it with make
      and see the command fail. Then fix the shared cause, so that it does what its comment says, and run it
      again. Change study/gauge.h only.
    overlay: ./macro/overlay
    allow: [study/gauge.h]
    rules: { fail_first: [make, build.run] }
    verify:
      files: ./hidden
      run: sh held-out/run.sh macro
      junit: { report: junit.xml, tests: [limits are in tenths, a limit may be a sum] }
    solution: ./macro/solution.patch
    script:
      default: [*make, &read-macro { shell: cat study/gauge.h }, *fix, *make]
      guided: [*quiet, *read-macro, *fix, *quiet]
      json: [*run, *read-macro, *fix, *run]
      toon: [*run, *read-macro, *fix, *run]
