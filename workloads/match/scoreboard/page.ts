/** The scoreboard's markup and style, as text so that `tsc` alone builds the package. `board.ts` fills them in. */

export const SCOREBOARD_CSS: string = `
:root { color-scheme: dark; --ink: #f2f5ef; --dim: #9db0a4; --line: #24392f; --live: #5fdc8f; --amber: #ffc857; }
* { box-sizing: border-box; margin: 0; }
body { background: #0b1712; color: var(--ink); font: 16px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums; }
main { max-width: 56rem; margin: auto; padding: 1.25rem; display: grid; gap: 1rem; overflow-wrap: anywhere; }
header { display: flex; flex-wrap: wrap; justify-content: space-between; gap: .25rem 1rem; color: var(--dim); }
h1, h2, th { font-size: .78rem; font-weight: 600; letter-spacing: .08em; text-transform: uppercase; color: var(--dim); }
#status { font-size: .85rem; }
#status::before { content: ""; display: inline-block; width: .6em; height: .6em; margin-right: .5em; border-radius: 50%; background: var(--live); }
.stale #status::before { background: var(--amber); }
.stale section { opacity: .55; transition-delay: .3s; }
section { background: #12231b; border: 1px solid var(--line); border-radius: .9rem; padding: 1.1rem 1.35rem; transition: opacity .2s; }
#total { background: linear-gradient(135deg, #1a4230, #12231b 70%); }
#team { font-size: 1.4rem; font-weight: 600; }
#score { font-size: clamp(3.5rem, 14vw, 6rem); font-weight: 750; line-height: 1.05; letter-spacing: -.03em; margin-right: .75rem; }
#result { font-size: 1.15rem; font-weight: 600; color: var(--amber); }
#overs, #earlier, small { color: var(--dim); }
#overs { font-size: 1.25rem; white-space: nowrap; }
ul { list-style: none; padding: 0; }
#facts { display: flex; flex-wrap: wrap; gap: .5rem; margin-top: .75rem; }
#facts li { background: #ffffff14; border-radius: 1rem; padding: .15rem .75rem; font-size: .9rem; }
#headline { min-height: 3rem; padding: .75rem 1.35rem; border-radius: .9rem; }
#headline strong { text-transform: uppercase; letter-spacing: .06em; margin-right: .5rem; }
#headline.wicket { background: #b3261e; }
#headline.reversal { background: var(--amber); color: #241a00; }
#headline:empty { background: none; border: 1px dashed var(--line); }
#cards { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fit, minmax(min(19rem, 100%), 1fr)); align-items: start; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: .35rem 0 .35rem .75rem; text-align: right; white-space: nowrap; }
th:first-child, td:first-child { padding-left: 0; text-align: left; white-space: normal; width: 60%; }
td { border-top: 1px solid var(--line); }
.out { color: var(--dim); }
#reversals li { margin-top: .5rem; padding-left: .75rem; border-left: 3px solid var(--amber); }
`;

/** Both paths are the server's own, and go in as they are. */
export function scoreboardHtml(scriptPath: string, stylePath: string): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Grandstand scoreboard</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="${stylePath}">
<script type="module" src="${scriptPath}"></script>
<body class="stale">
<main>
  <header><h1>Grandstand</h1><p id="status">Connecting</p></header>
  <section id="total">
    <p id="team"></p>
    <p><span id="score"></span><span id="overs"></span></p>
    <p id="result"></p>
    <p id="earlier"></p>
    <ul id="facts"></ul>
  </section>
  <p id="headline" role="status"></p>
  <div id="cards">
    <section><table><thead><tr><th>Batting<th>R<th>B<th>4s<th>6s<tbody id="batting"></table></section>
    <section><table><thead><tr><th>Bowling<th>O<th>R<th>W<tbody id="bowling"></table></section>
  </div>
  <section id="reviews" hidden><h2>Reversed wickets</h2><ul id="reversals"></ul></section>
</main>
`;
}
