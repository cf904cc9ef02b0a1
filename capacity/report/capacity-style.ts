import { STYLE } from '../../reports/html/style.ts';

export const CAPACITY_STYLE = `${STYLE}
.planned { --tone: var(--link); }
.planned .word { font-size: 44px; min-width: 150px; }
.planned .word small { color: inherit; font-size: 14px; font-weight: 600; }
.range { display: inline-block; color: var(--muted); font-size: 17px; font-weight: 600; }
.word .range { display: block; margin-top: 8px; font-size: 15px; }
#plan .tiles { grid-template-columns: 2.2fr 1fr 1fr 1.3fr; }
#plan .caveat { font-weight: 500; }
.no-plan { margin-top: 12px; padding: 48px 20px; color: var(--muted); text-align: center; }
.command { margin-top: 10px; color: var(--muted); font-size: 13.5px; }
.command code { color: var(--ink); user-select: all; }
.answer { padding: 14px 16px; font-size: 14px; }
.answer p:first-of-type { font-size: 24px; font-weight: 650; }
.answer ul { color: var(--muted); font-size: 13px; }
small.trouble { color: var(--fail); }

.fields { position: relative; display: grid; grid-template-columns: 1fr 1fr; gap: 8px 28px; margin-top: 16px; padding: 14px 16px; }
.fields + #plan .verdict { margin-top: 12px; }
.fields > :not(fieldset) { grid-column: 1 / -1; }
.fields fieldset { display: grid; grid-template-columns: repeat(4, 1fr); gap: 6px 8px; min-width: 0; margin: 0; padding: 0; border: 0; }
.fields legend { padding: 0 0 2px; font-size: 14px; font-weight: 650; }
.fields label, .fields .hint { color: var(--muted); font-size: 12.5px; }
.fields input {
  display: block; width: 100%; padding: 5px 7px; border: 1px solid var(--muted); border-radius: 6px;
  background: var(--card); color: var(--ink); font: inherit; font-size: 16px;
}
.fields input:focus-visible { outline: 2px solid var(--link); }
.fields input[aria-invalid] { border-color: var(--fail); outline: 2px solid var(--fail); }
#problems { font-size: 14px; font-weight: 600; }
#problems:empty, .fields .unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }

.bounds { margin-bottom: 12px; padding: 14px 16px; font-size: 14px; }
.bounds dl > div { display: grid; grid-template-columns: 1fr auto; gap: 0 12px; margin-top: 8px; }
.bounds dt + dd { font-weight: 650; }
.bounds dd + dd { grid-column: 1 / -1; }
.bounds .gauge { width: 100%; height: 8px; margin-bottom: 2px; }
.load-charts { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 12px; align-items: start; }
.load-charts > :first-child:nth-last-child(odd) { grid-column: 1 / -1; }
.load-chart .frame { padding: 26px 14px 40px 50px; }
.load-chart .frame > svg { display: block; width: 100%; height: 200px; overflow: visible; font-size: 12px; }
.load-chart text { fill: var(--muted); }
.load-chart .end { text-anchor: end; }
.load-chart .middle { text-anchor: middle; }
.load-chart .grid { stroke: var(--line); }
.load-chart .band { fill: var(--muted); color: var(--muted); opacity: 0.2; }
.load-chart polyline { fill: none; stroke: var(--link); stroke-width: 2; stroke-dasharray: 7 4; vector-effect: non-scaling-stroke; }
.load-chart circle { fill: var(--link); stroke: var(--link); stroke-width: 2; }
.load-chart circle.missed { fill: var(--card); }
.load-chart line.budget { stroke: var(--fail); }
.load-chart text.budget { fill: var(--fail); }
.load-chart line.limit { stroke: var(--ink); }
.load-chart text.limit { fill: var(--ink); font-weight: 600; }
.load-chart .key { display: flex; flex-wrap: wrap; justify-content: center; gap: 0 16px; color: var(--muted); font-size: 12.5px; }
.load-chart i { color: var(--link); font-style: normal; }
.load-chart details { padding: 4px 0; font-size: 13px; }

@media screen and (max-width: 960px) {
  .fields { grid-template-columns: 1fr; }
  #plan .tiles { grid-template-columns: repeat(3, 1fr); }
  #plan .tiles > :first-child { grid-column: 1 / -1; }
}
@media screen and (max-width: 700px) {
  .fields fieldset, #plan .tiles { grid-template-columns: repeat(2, 1fr); }
  #plan .tiles > :last-child { grid-column: 1 / -1; }
  #plan .stacks td { width: 50%; }
  #plan .stacks td[data-label="In the model"] { width: 100%; }
  .load-charts { grid-template-columns: minmax(0, 1fr); }
}
@media print {
  .fields input { padding: 0; border: 0; font-weight: 600; }
  #plan section, .bounds { break-inside: avoid; }
}
`;
