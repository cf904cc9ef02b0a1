/** Each row of the tables that `within` selects becomes a block, in which every figure stands under its label. */
const stacked = (within: string): string => `
  ${within} :is(table, tbody) { display: block; }
  ${within} thead { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
  ${within} tbody tr { display: flex; flex-wrap: wrap; gap: 6px 0; padding: 10px 4px 10px 14px; }
  ${within} tbody tr:first-child { border-top: 0; }
  ${within} tbody tr > :is(th, td) { padding: 0 10px 0 0; text-align: left; white-space: normal; }
  ${within} tbody th { width: 100%; font-size: 14.5px; }
  ${within} td { min-width: min(33.3%, 130px); }
  ${within} td:empty { display: none; }
  ${within} td::before { content: attr(data-label); display: block; color: var(--muted); font-size: 12px; font-weight: 400; }`;

/** The report's style sheet. Paper is always light. */
export const STYLE = `
:root {
  color-scheme: light;
  --page: #f5f6f8; --card: #fff; --line: #e1e5ea; --ink: #18202b; --muted: #5b6675; --link: #1c64c2;
  --pass: #14793f; --fail: #c22f2a; --inconclusive: #946200;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    color-scheme: dark;
    --page: #0f1319; --card: #181e27; --line: #2a323e; --ink: #e6eaf0; --muted: #9aa5b4; --link: #6fb0ff;
    --pass: #4cc57e; --fail: #ff7b72; --inconclusive: #e8b341;
  }
}
.pass { --tone: var(--pass); }
.fail { --tone: var(--fail); }
.inconclusive, .caveat { --tone: var(--inconclusive); }
.skipped { --tone: var(--muted); }

* { box-sizing: border-box; }
body {
  margin: 0; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 15px/1.5 system-ui, "Segoe UI", Roboto, "Liberation Sans", sans-serif; font-variant-numeric: tabular-nums;
}
main { max-width: 1080px; margin: 0 auto; padding: 32px 20px 64px; }
h1, h2, h3, p, ul, dl, dd, figure, pre { margin: 0; }
h1 { font-size: 32px; line-height: 1.2; letter-spacing: -0.02em; margin: 4px 0; }
h2 { font-size: 20px; letter-spacing: -0.01em; margin: 36px 0 10px; }
h3 { font-size: 14px; margin-bottom: 6px; }
.modelled h2::after { content: " (modelled)"; color: var(--inconclusive); font-weight: 400; }
ul { padding-left: 18px; }
a { color: var(--link); }
code, pre { font: 12px/1.5 ui-monospace, Menlo, Consolas, monospace; }
small { display: block; color: var(--muted); font-size: 12px; font-weight: 400; }
.eyebrow, .intro { color: var(--muted); font-size: 13.5px; }
.eyebrow b { color: var(--ink); text-transform: uppercase; letter-spacing: 0.08em; font-size: 12px; margin-right: 6px; }
.intro { margin: -6px 0 12px; }
.description { color: var(--muted); font-size: 17px; }
.trouble { color: var(--fail); }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 10px; }
section > .card + .card, .columns + * { margin-top: 12px; }

nav { display: flex; flex-wrap: wrap; margin: 8px -7px 0; font-size: 13px; }
nav a { padding: 2px 7px; border-radius: 6px; text-decoration: none; }
nav a:hover { background: var(--line); }
:focus-visible { outline: 2px solid var(--link); outline-offset: 1px; }

.verdict {
  display: flex; gap: 8px 28px; margin-top: 12px; padding: 16px 24px;
  border-color: color-mix(in srgb, var(--tone) 40%, var(--card));
  background: color-mix(in srgb, var(--tone) 7%, var(--card));
}
.verdict > div { flex: 1; min-width: 0; display: grid; gap: 8px; }
.word { color: var(--tone); font-size: 30px; font-weight: 700; line-height: 1.1; width: min-content; overflow-wrap: normal; }
.headline { font-size: 19px; font-weight: 600; line-height: 1.35; padding-top: 3px; }
.caveat { border-left: 3px solid var(--tone); padding-left: 10px; font-weight: 600; font-size: 14px; }
section > .caveat { margin-bottom: 12px; }
.unchecked { color: var(--muted); font-size: 13px; }

.tested { display: grid; grid-template-columns: repeat(4, 1fr); gap: 10px 24px; margin-top: 12px; padding: 12px 16px; font-size: 14px; }
.tested dt { color: var(--muted); font-size: 13px; }
.tested dd { font-weight: 600; }
.tested a { font-size: 12px; }

.tiles { display: grid; grid-template-columns: repeat(5, 1fr); gap: 12px; margin-top: 12px; }
.tiles .card { padding: 12px 16px; }
.tiles dt { color: var(--muted); font-size: 13px; }
.tiles dd { font-size: 26px; font-weight: 650; line-height: 1.35; }
.leads p { margin-bottom: 4px; }
.foremost .tiles { grid-template-columns: repeat(auto-fit, minmax(190px, 1fr)); }
.foremost dt { color: var(--ink); font-weight: 600; }
.foremost .tiles dd { font-size: 30px; }
.lesser .tiles { display: flex; flex-wrap: wrap; }
.lesser .tiles .card { flex: 1 1 max(22%, 140px); padding-block: 8px; }
.lesser .tiles dd { font-size: 20px; }
.target { display: flex; gap: 6px; margin-top: 3px; }
.target b, .target.fail > span { color: var(--tone); }
.target a { color: inherit; text-decoration-color: var(--line); text-underline-offset: 3px; }
.foremost .target:is(.pass, .inconclusive) { color: var(--ink); }
.leads { display: grid; gap: 14px; padding: 16px 20px; font-size: 14px; }

.scrolls { overflow-x: auto; }
.stacks { position: relative; }
.wide tbody th { width: 12em; }
[id] { scroll-margin-top: 24px; }
.footnote { margin-top: 8px; color: var(--muted); font-size: 13px; }
:is(tr, li, .facts dl div):has(:target), figure:target { background: color-mix(in srgb, var(--link) 12%, var(--card)); }
table { width: 100%; border-collapse: collapse; font-size: 13.5px; }
th, td { padding: 7px 10px; text-align: right; vertical-align: top; }
td { overflow-wrap: break-word; }
tr > :first-child { padding-left: 16px; text-align: left; }
tr > :last-child { padding-right: 16px; }
thead th { color: var(--muted); font-size: 12px; font-weight: 600; vertical-align: bottom; overflow-wrap: normal; }
tbody th { min-width: 9em; text-align: left; font-weight: 600; }
tbody tr { border-top: 1px solid var(--line); }
.budgets td { vertical-align: middle; }
.budgets td:nth-child(3) { white-space: nowrap; }
.budgets tr > :first-child { width: 1%; }
.budgets thead th:nth-child(2) { text-align: left; }
.budgets tr > :last-child { width: 190px; }
.badge {
  display: inline-block; padding: 1px 10px; border-radius: 99px; font-size: 12px; font-weight: 650; white-space: nowrap;
  color: var(--tone); background: color-mix(in srgb, var(--tone) 12%, var(--card));
}
.gauge { display: block; width: 130px; height: 5px; margin: 3px 0 0 auto; border-radius: 3px; background: var(--line); fill: var(--tone); }
.routine { padding: 14px 16px; font-size: 13.5px; }
* + .routine { border-top: 1px solid var(--line); }
.routine ul { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(290px, 100%), 1fr)); gap: 6px 32px; list-style: "✓  "; padding-left: 22px; }
.routine.skipped ul { list-style: "–  "; }
.routine li::marker { color: var(--tone); font-weight: 700; }

.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(240px, 1fr)); gap: 12px; }
.facts { padding: 14px 16px; font-size: 13.5px; }
.facts dl div { display: flex; justify-content: space-between; gap: 12px; padding: 4px 0; border-top: 1px solid var(--line); }
.facts dt { color: var(--muted); overflow-wrap: break-word; min-width: 0; }
.facts dd { text-align: right; flex: none; max-width: 56%; }
details { padding: 10px 16px; font-size: 14px; }
summary { cursor: pointer; }
pre { margin-top: 8px; white-space: pre-wrap; }
.terms { padding: 14px 16px; font-size: 13px; }
.terms dl { columns: 300px; column-gap: 28px; }
.terms dl div { break-inside: avoid; padding: 3px 0; }
.terms dt { font-weight: 600; }
.terms dd { color: var(--muted); }

figure { padding: 12px 16px 6px; position: relative; }
figure + figure { border-top: 1px solid var(--line); }
figcaption, .empty p { color: var(--muted); font-size: 13px; }
figcaption b { color: var(--ink); font-size: 14px; margin-right: 6px; }
.empty { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0 16px; padding-bottom: 12px; }
.plot { margin-top: 2px; overflow: hidden; border-radius: 6px; }
.u-over { touch-action: pan-y pinch-zoom; }
.readout {
  display: none; position: absolute; top: 0; right: 0; z-index: 1; max-width: 60%; padding: 4px 8px; pointer-events: none;
  background: var(--card); border: 1px solid var(--line); border-radius: 6px; font-size: 12px; line-height: 1.35; white-space: pre-line;
}
.readout::first-line { font-weight: 650; }
.readout.leftward { right: auto; left: 0; }
.plot:is(:hover, :focus) { overflow: visible; }
.plot:is(:hover, :focus) .readout:not(:empty) { display: block; }
.uplot { font-family: inherit; width: 100%; }
.u-legend { width: auto; margin: 0 0 0 50px; font-size: 12px; text-align: left; min-height: 24px; }
.u-legend tbody { display: flex; flex-wrap: wrap; }
.u-legend tbody tr.u-series { border: 0; margin-right: 10px; }
.u-legend tbody tr > * { min-width: 0; padding: 2px 3px; font-weight: 400; }
.u-legend tr:first-child, .u-legend tr.unlisted, .lanes .u-legend, .u-legend .u-value { display: none; }
.u-legend .u-marker { width: 12px; height: 0; border-radius: 2px; }
.u-inline.u-live th::after { content: none; }
.u-select { background: #8b95a333; }

@media screen and (min-width: 1000px) {
  figure:not(.empty) { padding-bottom: 10px; }
  .u-legend .u-value { display: table-cell; font-weight: 650; }
  .charts:has(figure + figure) .u-legend:not(:has(tr:nth-child(7))) { position: absolute; top: 10px; right: 18px; margin: 0; background: var(--card); }
}
${stacked('.stacks.widest')}
@media screen and (max-width: 1079px) {${stacked('.stacks.wide')}
}
@media screen and (max-width: 700px) {${stacked('.stacks')}
  main { padding: 20px 12px 40px; }
  h1 { font-size: 26px; }
  .verdict { flex-direction: column; padding: 16px; }
  .word { width: auto; }
  .description { font-size: 15px; }
  .headline { font-size: 17px; }
  .tiles { grid-template-columns: repeat(2, 1fr); gap: 8px; margin-top: 8px; }
  .tested { grid-template-columns: 1fr 1fr; gap: 10px 12px; padding: 12px; }
  nav a { padding-block: 5px; }
  .tiles .card { padding: 10px 12px; }
  .tiles dd { font-size: 22px; }
  .budgets, .budgets tbody { display: block; }
  .budgets thead { display: none; }
  .budgets tbody tr { display: grid; grid-template-columns: auto max-content 1fr; padding: 6px 12px; gap: 0 8px; align-items: center; }
  .budgets tbody tr:first-child { border-top: 0; }
  .budgets tbody tr > :is(th, td) { width: auto; min-width: 0; padding: 2px 0; }
  .budgets tbody th { grid-area: 1 / 1 / 2 / 4; }
  .gauge { width: 90px; }
  figure { padding-inline: 8px; }
  .u-legend { margin-left: 0; }
}
@media print {
  @page { margin: 12mm; }
  body { background: none; print-color-adjust: exact; zoom: 0.7; }
  main { max-width: none; padding: 0; }
  h2, .intro { break-after: avoid; }
  figure, tr, .intro, .facts, .verdict, .tested, .tiles, .routine { break-inside: avoid; }
  th, td { padding-inline: 6px; }
  pre { columns: 3; }
  details:not(.folded)::details-content { content-visibility: visible; }
  summary { break-after: avoid; }
  details.folded:not([open]), nav, .on-screen, .u-over, .u-under, .u-axis { display: none; }
  /* A canvas is not drawn again for paper, so it is scaled to fit. */
  .u-wrap, .uplot canvas { width: 100% !important; height: auto !important; }
}
`;
