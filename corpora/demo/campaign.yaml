# Does a test server that returns only the failures make an agent cheaper? See README.md.
name: demo
corpus:
  repo: ../common/blank.bundle # each task lays the project over this commit
  sha: 4cfcc1c821b822aa82e411c0465089227a5129c1
engines:
  codex: { kind: codex, version: 0.177.4, model: gpt-6.1-sol }
  claude: { kind: claude, version: 2.1.358, model: claude-sonnet-5-5 }
  gemini: { kind: gemini, version: 0.72.0, model: gemini-3.8-flash }
samples: 2
concurrency: 2
budget: { usd: 20, per_attempt: { usd: 1 } }
limits: { time: 10m }

arms:
  shell:
    instructions: Run the tests with `node --test`.
  mcp:
    instructions: Run the tests with the `run` tool of the `tests` MCP server, never in the shell.
    mcp:
      tests: { command: node, args: [./server.mjs] }
    tools: { require: [tests.run] }

tasks:
  split:
    prompt: >-
      Splitting 10.00 three ways loses a cent. Make split() return shares that add up to the amount, with
      the odd cents going to the first shares. A refund, which is negative, mirrors an expense. Run the
      tests before and after, and leave test/ and package.json as they are.
    overlay: ./project
    protect: ['test/**', '**/package.json']
    verify:
      files: ./split/hidden
      run: &verify >-
        node --test --test-reporter=spec --test-reporter-destination=stdout
        --test-reporter=junit --test-reporter-destination=junit.xml test/*.test.js
      # The tests load the patched code, which could exit 0 before they run. Named tests must be seen to pass.
      junit:
        report: junit.xml
        tests: [the first shares take the odd cents, a refund mirrors an expense, a trip is settled]
    solution: ./split/solution.patch
    script:
      shell:
        - { shell: node --test, exit: 0 }
        - { shell: cat src/money.js }
        - { apply: solution }
        - { shell: node --test, exit: 0 }
      mcp:
        - { tool: tests.run, fails: false }
        - { shell: cat src/money.js }
        - { apply: solution }
        - { tool: tests.run, fails: false }

  quotes:
    prompt: >-
      parseCsv() splits a quoted field at its commas. Make it read fields in double quotes, where two quotes
      stand for one. No field holds a line break. Run the tests before and after, and leave test/ and
      package.json as they are.
    overlay: ./project
    protect: ['test/**', '**/package.json']
    verify:
      files: ./quotes/hidden
      run: *verify
      junit:
        report: junit.xml
        tests: [a quoted field may hold commas, two quotes in a quoted field are one, a trip is settled]
    solution: ./quotes/solution.patch
    script:
      shell:
        - { shell: node --test, exit: 0 }
        - { shell: cat src/csv.js }
        - { apply: solution }
        - { shell: node --test, exit: 0 }
      mcp:
        - { tool: tests.run, fails: false }
        - { shell: cat src/csv.js }
        - { apply: solution }
        - { tool: tests.run, fails: false }
