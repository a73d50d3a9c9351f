# Eight questions about code, answered with and without a symbol server. See README.md.
name: questions
corpus:
  repo: ../common/blank.bundle # each task lays the project over this commit
  sha: 4cfcc1c821b822aa82e411c0465089227a5129c1
engines:
  offline: { kind: script, tokenizer: chars }
  codex: { version: 0.177.4, model: gpt-6.1-sol }
  claude: { version: 2.1.358, model: claude-sonnet-5-5 }
  gemini: { version: 0.72.0, model: gemini-3.8-flash }
samples: 3
concurrency: 2
budget: { usd: 50, per_attempt: { usd: 1 } }
limits: { time: 10m }

arms:
  shell:
    instructions: Answer in one line, with nothing but what was asked for.
  symbols:
    instructions: >-
      Answer in one line, with nothing but what was asked for. Look symbols up with the `symbols` MCP server.
    mcp:
      symbols: { command: node, args: [./server.mjs] }
    tools: { require: [symbols.*] }

# Both scripts were written with the answer known, so neither wastes a step as a model would.
tasks:
  usages:
    prompt: Which functions and methods call roundCents directly, under any name?
    overlay: ./project
    answer: { includes: [convert, quote, addTax], excludes: [formatMoney, printLabel, invoiceTotal] }
    script:
      shell: [{ shell: grep -rnE -B1 'roundCents|toCents' src, expect: addTax }]
      symbols: [{ tool: symbols.usages, args: { name: roundCents }, expect: addTax }]

  hierarchy:
    prompt: Which classes descend from Carrier, directly or not?
    overlay: ./project
    answer: { includes: [Truck, CargoBike, Airmail, Overnight], excludes: [Locker] }
    script:
      shell: [{ shell: grep -rn 'class .* extends' src, expect: Overnight }]
      symbols: [{ tool: symbols.subclasses, args: { name: Carrier }, expect: Overnight }]

  signature:
    prompt: What are the parameters of the method Carrier.quote, with every option and its default?
    overlay: ./project
    answer: { includes: [parcel, country, currency, EUR, insuredValue] }
    script:
      shell: [{ shell: grep -rn 'quote(' src, expect: insuredValue }]
      symbols: [{ tool: symbols.signature, args: { name: Carrier.quote }, expect: insuredValue }]

  dependencies:
    prompt: Which of the project's functions does billableWeight call, directly or not?
    overlay: ./project
    answer: { includes: [nextHalfKilo, dimensionalWeight, volumeOf], excludes: [girthOf, isOversize] }
    script:
      shell: [{ shell: cat src/weight.js, expect: volumeOf }]
      symbols: [{ tool: symbols.dependencies, args: { name: billableWeight }, expect: volumeOf }]

  call-path:
    prompt: Through which chain of calls does checkout reach exchangeRate?
    overlay: ./project
    answer: { includes: [cheapestOffer, quote, convert], excludes: [formatMoney, tariff] }
    script:
      shell: [{ shell: cat src/checkout.js src/carriers/carrier.js src/money.js, expect: exchangeRate }]
      symbols: [{ tool: symbols.call_path, args: { from: checkout, to: exchangeRate }, expect: convert }]

  rename:
    prompt: Which files need a change to their code, comments aside, if the function zoneOf is renamed?
    overlay: ./project
    answer: { includes: [zones.js, road.js, air.js, label.js], excludes: [checkout.js, carrier.js] }
    script:
      shell: [{ shell: grep -rn zoneOf src, expect: label.js }]
      symbols:
        - { tool: symbols.signature, args: { name: zoneOf }, expect: zones.js }
        - { tool: symbols.usages, args: { name: zoneOf }, expect: label.js }

  surcharge:
    prompt: Which subclasses of Carrier have a tariff that includes fuelSurcharge, directly or not?
    overlay: ./project
    answer: { includes: [Airmail, Overnight], excludes: [Truck, CargoBike] }
    script:
      shell:
        - { shell: grep -rnE 'fuelSurcharge|class .* extends' src, expect: air.js }
        - { shell: cat src/carriers/air.js, expect: super.tariff }
      symbols:
        - { tool: symbols.usages, args: { name: fuelSurcharge }, expect: Airmail.tariff }
        - { tool: symbols.usages, args: { name: Airmail.tariff }, expect: Overnight.tariff }

  reach:
    prompt: Which of invoiceTotal, printLabel and checkout can reach girthOf? Name only those that can.
    overlay: ./project
    answer: { includes: [checkout], excludes: [invoiceTotal, printLabel] }
    script:
      shell:
        - { shell: grep -rnE -B1 'girthOf|isOversize' src, expect: tariff }
        - { shell: grep -rnE -B2 '\.(tariff|quote)\(' src, expect: quote }
        - { shell: grep -rnE -B1 'cheapestOffer|checkout' src, expect: function checkout }
      symbols:
        - { tool: symbols.call_path, args: { from: invoiceTotal, to: girthOf }, expect: none }
        - { tool: symbols.call_path, args: { from: printLabel, to: girthOf }, expect: none }
        - { tool: symbols.call_path, args: { from: checkout, to: girthOf }, expect: Truck.tariff }
