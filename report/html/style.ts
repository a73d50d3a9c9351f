import { markup } from './markup.ts';

export const STYLE = markup`
  :root { color-scheme: light dark; --page: #fcfcfa; --card: #fff; --wash: #f2f2ee; --rule: #deded8; --ink: #1d2228;
    --soft: #59626c; --accent: #1b61ab; --pale: #b5d0ec; --good: #17693c; --good-wash: #e2f2e7; --bad: #ac2a20;
    --bad-wash: #fbe6e3; --warn: #6f4a00; --warn-wash: #fcf1d4;
    --mono: ui-monospace, 'SF Mono', Menlo, Consolas, 'Liberation Mono', monospace }
  @media screen and (prefers-color-scheme: dark) {
    :root { --page: #14171b; --card: #1a1e23; --wash: #22272d; --rule: #343b43; --ink: #e5e8eb; --soft: #a0a9b3;
      --accent: #7db5f0; --pale: #34536f; --good: #7fd39f; --good-wash: #193324; --bad: #f59c92; --bad-wash: #41211e;
      --warn: #efcb7a; --warn-wash: #382d13 }
  }

  * { box-sizing: border-box }
  body { max-width: 68rem; margin: 0 auto; padding: 2.5rem 1.5rem 5rem; background: var(--page); color: var(--ink);
    font: 15px/1.55 system-ui, -apple-system, 'Segoe UI', 'Liberation Sans', sans-serif; overflow-wrap: anywhere }
  h1, h2, h3, h4, h5 { margin: 0; line-height: 1.25; font-weight: 600 }
  h1 { font-size: 2rem; letter-spacing: -.02em }
  h2 { font-size: 1.35rem; margin-bottom: 1rem }
  h3, h4 { font-size: 1rem }
  h5 { font-size: .9rem }
  p, ul { margin: .6rem 0 }
  ul { padding-left: 1.2rem }
  b, strong { font-weight: 600 }
  a { color: var(--accent); text-underline-offset: .2em }
  small { color: var(--soft); font-size: .82rem }
  code, pre { font: .8rem/1.5 var(--mono) }
  pre { margin: .3rem 0; padding: .5rem .7rem; border-radius: 5px; background: var(--wash); white-space: pre-wrap;
    tab-size: 4; overflow: hidden }
  code span { display: inline-block }
  :focus-visible { outline: 2px solid var(--accent); outline-offset: 2px }
  summary { cursor: pointer; padding: .25rem 0; color: var(--accent) }
  section[id] { margin-top: 3rem; scroll-margin-top: 1rem }

  .top { display: grid; grid-template-columns: 1fr auto; align-items: baseline; gap: 0 2rem; margin-bottom: 1.5rem;
    padding-bottom: .8rem; border-bottom: 1px solid var(--rule) }
  .top h1, .eyebrow { grid-column: 1 / -1 }
  .top p { margin: .25rem 0; color: var(--soft) }
  .eyebrow { font-size: .75rem; font-weight: 600; letter-spacing: .09em; text-transform: uppercase }
  nav { display: flex; flex-wrap: wrap; gap: .3rem 1.1rem }
  nav a:not(:hover) { text-decoration: none }
  .warning { padding: .6rem .9rem; border-left: 4px solid; border-radius: 4px; background: var(--warn-wash);
    color: var(--warn); font-weight: 600 }
  .verdict { margin: 1.2rem 0; font-size: 1.4rem; line-height: 1.4 }
  .tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(9.5rem, 1fr)); gap: .75rem; margin: 1.2rem 0 }
  .tiles div, figure, .caveat, .pair, .pins { padding: 1rem 1.2rem; border: 1px solid var(--rule); border-radius: 8px;
    background: var(--card) }
  .tiles dt { color: var(--soft); font-size: .85rem }
  .tiles dt::first-letter { text-transform: uppercase }
  .tiles dd { margin: 0; line-height: 1.2 }
  .tiles b { display: block; font-size: 1.55rem; line-height: 1.35; letter-spacing: -.01em }
  .caveat { margin: .75rem 0 }
  .caveat.failing { border-left: 4px solid var(--bad) }
  .failing h2 { color: var(--bad) }
  .caveat h2 { margin: 0; font-size: 1rem }
  .caveat ul { margin-bottom: 0; font-size: .92rem }
  .terms, .omitted, .whole { color: var(--soft); font-size: .85rem }
  dfn { color: var(--ink); font-style: normal; font-weight: 600 }
  .omitted { padding-left: .7rem; border-left: 2px dashed var(--soft) }
  .fold { border-top: 1px solid var(--rule) }
  .fold > summary { padding: .7rem 0; color: inherit; font-weight: 600 }
  .fold[open] { padding-bottom: 1.2rem }
  .pins ul { margin: 0; padding: 0; list-style: none; font: .8rem/1.6 var(--mono) }
  .pins li + li { margin-top: .4rem }

  .scroll { max-height: 42rem; margin: .6rem 0 1rem; overflow: auto }
  table { min-width: 100%; border-spacing: 0; font-size: .87rem; font-variant-numeric: tabular-nums;
    overflow-wrap: normal }
  th, td { padding: .35rem .6rem; border-bottom: 1px solid var(--rule); font-weight: 400; text-align: left }
  td, .figure { text-align: right; white-space: nowrap }
  thead th { position: sticky; top: 0; background: var(--wash); color: var(--soft); font-weight: 600 }
  .matrix th { white-space: nowrap }
  .matrix td { text-align: left }
  .matrix.many td { min-width: 15.5rem; white-space: normal }
  .mark { display: inline-block; width: 1.3rem; height: 1.3rem; margin: 1px; border-radius: 4px;
    background: var(--wash); color: var(--soft); font-size: .8rem; font-weight: 600; line-height: 1.3rem;
    text-align: center; text-decoration: none }
  a.mark { outline: 1px solid; outline-offset: -1px }
  a.mark:is(:hover, :focus-visible) { outline: 2px solid var(--accent); outline-offset: 1px }
  .solved { background: var(--good-wash); color: var(--good) }
  .failed { background: var(--bad-wash); color: var(--bad) }
  .error, .invalid { background: var(--warn-wash); color: var(--warn) }

  figure { margin: 1rem 0 }
  figcaption p { margin: .2rem 0 .8rem; color: var(--soft); font-size: .9rem }
  svg { display: block; overflow: visible }
  svg text { fill: var(--soft); font-size: .75rem; text-anchor: middle }
  .defs { position: absolute; width: 0; height: 0 }
  .legend { display: flex; flex-wrap: wrap; gap: .2rem 1.2rem; padding: 0; list-style: none; font-size: .85rem }
  .legend li { display: flex; align-items: center; gap: .35rem }
  .legend svg { flex: none; width: 24px; height: 12px }
  .row { display: grid; grid-template-columns: 11rem minmax(0, 1fr) 13.5rem; align-items: center; column-gap: 1.5rem }
  .row > svg { grid-column: 2; width: 100%; height: 2rem; min-height: 100% }
  .tall .row:not(.foot) > svg { height: 2.9rem }
  .tall .row:not(.foot), .row:not(.total) + .total { border-top: 1px solid var(--rule) }
  .label { padding: .15rem 0; font-size: .9rem; line-height: 1.25 }
  .total .label { font-weight: 600 }
  .figures { font-size: .9rem; font-variant-numeric: tabular-nums; line-height: 1.25; text-align: right }
  .below { grid-column: 2 / -1; margin-bottom: .5rem }
  svg.axis, .row > svg.axis { width: 100%; height: 1.2rem }
  .title { grid-column: 2; color: var(--soft); font-size: .78rem; text-align: center }
  .grid { stroke: var(--rule) }
  .zero { stroke: var(--soft) }
  .interval { stroke: var(--accent); stroke-width: 2; stroke-linecap: round }
  .link { stroke: var(--soft); opacity: .55 }
  .arm, .solid { fill: var(--accent) }
  .baseline { fill: var(--card); stroke: var(--ink); stroke-width: 1.3 }
  .pale { fill: var(--pale) }
  .ink { fill: var(--ink) }
  .hatched { fill: url(#hatched) }
  .dotted { fill: url(#dotted) }
  .trace { fill: none; stroke-width: 2; stroke-linejoin: round; vector-effect: non-scaling-stroke }
  .trace.arm { stroke: var(--accent) }
  .trace.baseline { stroke-width: 1.5; stroke-dasharray: 5 4 }
  .trace.faint { stroke: var(--soft); stroke-width: 1; opacity: .35 }
  .panels { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(18rem, 100%), 1fr)); gap: 1.2rem 2rem }
  .frame { padding: .9rem .6rem 0 2.8rem }
  .lines { width: 100%; height: 10rem }
  .lines text { text-anchor: end }

  .choices { display: grid; grid-template-columns: fit-content(35%) minmax(0, 1fr); align-items: baseline;
    gap: .4rem 1rem; font-size: .85rem }
  .choices dd { display: flex; flex-wrap: wrap; gap: .3rem; margin: 0 }
  .choices a { min-width: 1.8rem; padding: .15rem .5rem; border: 1px solid var(--rule); border-radius: 5px;
    background: var(--card); text-align: center; text-decoration: none }
  .choices a:hover { border-color: var(--accent) }
  .pair { display: none; margin-top: 1rem; scroll-margin-top: 1rem }
  .pair:target, .pairs:not(:has(> :target)) > :first-child { display: block }
  .pair > header { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: baseline; gap: 0 1rem }
  .pair summary, .pair > header a { font-size: .82rem }
  .sides { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr); grid-template-rows: repeat(4, auto);
    gap: .8rem 2rem; margin-top: .6rem }
  .side { display: grid; grid-row: span 4; grid-template-rows: subgrid; grid-template-columns: minmax(0, 1fr) }
  .side > :first-child { padding: .7rem 0 .5rem; border-bottom: 2px solid var(--rule) }
  .outcome { margin-left: .6rem; font-size: .85rem; font-weight: 400 }
  .steps { margin: 0; padding: 0; list-style: none }
  .steps li + li { margin-top: .6rem }
  .said, .reason { margin: .1rem 0; font-size: .9rem; white-space: pre-wrap; overflow: hidden }
  .call { margin: .1rem 0 }
  .bad { color: var(--bad) }
  .gap { display: block; margin: .3rem 0; border-block: 1px dashed; color: var(--soft); text-align: center }
  .patch :is(ins, del, i) { display: block; font-style: normal; text-decoration: none }
  .patch ins { background: var(--good-wash); color: var(--good) }
  .patch del { background: var(--bad-wash); color: var(--bad) }
  .patch i { color: var(--soft) }

  @media (max-width: 46rem) {
    body { padding: 1.5rem .9rem 3rem }
    h1 { font-size: 1.6rem }
    .top { display: block }
    .verdict { font-size: 1.15rem }
    .tiles div, figure, .caveat, .pair, .pins { padding: .8rem }
    .tiles b { font-size: 1.3rem }
    .row { grid-template-columns: minmax(0, 1fr) auto; column-gap: .6rem }
    .row:not(.foot) { padding-top: .5rem }
    .figures { grid-area: 1 / 2 }
    .row > svg, .title, .below { grid-column: 1 / -1 }
    .row > svg, .row > svg.axis { width: calc(100% - 1.6rem); margin: 0 .8rem }
    .row > svg { height: 1.5rem }
    .matrix.many td { min-width: 7rem; padding-inline: .3rem }
    .sides, .side { display: block }
    .side > div { margin-bottom: .8rem }
  }
`;
