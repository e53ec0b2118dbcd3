// Running scenarios, looking for what they miss, and reading the result.
import { KeepDialog } from "./keep.js";
import { AgentChoice, Field, Pairs, Trace, Trouble, agentName, html, useTask } from "./parts.js";
import { call, inWorkflow } from "./server.js";
import { useEffect, useState } from "./vendor/libraries.js";

const POLL_MILLISECONDS = 400;
const BUDGETS = [["500", "500 times"], ["2000", "2,000 times"], ["10000", "10,000 times"]];

export function RunScreen({ about, wish, active, go }) {
  const [job, setJob] = useState(null);
  const [files, setFiles] = useState([]);
  const [scenarios, setScenarios] = useState([]);
  const [{ file, scenario, agent, budget }, setChoice] = useState({ file: "", scenario: "", agent: "", budget: "500" });
  const choose = (changes) => setChoice((old) => ({ ...old, ...changes }));
  const task = useTask();
  const act = (name, body) => task.run(async () => setJob(await call(name, body)));
  const start = (order) => job?.running || task.busy || act("start_job", { agent, ...order });

  useEffect(() => void (active && call("list_files").then((all) => setFiles(all.filter((each) => each.saved)), () => {})), [active]);
  useEffect(() => {
    if (file && active) call("list_scenarios", { file }).then(setScenarios, () => setScenarios([]));
  }, [file, active]);
  useEffect(() => {
    if (wish) choose({ file: wish.file, scenario: wish.scenario ?? "", agent: wish.agent ?? agent });
    if (wish) act("start_job", { agent, ...wish });
    else act("job");
  }, [wish]);
  useEffect(() => {
    if (!job?.running) return;
    let wanted = true;
    const timer = setTimeout(() => call("job").then((next) => wanted && setJob(next), () => act("job")), POLL_MILLISECONDS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [job]);

  const choice = (name, label, blank, options) => ({ name, label, blank, options, widget: "choice" });
  const idle = !job?.running;
  return html`
    <section class="side scroll" aria-label="What to run">
      <div class="card">
        <h2>Run the scenarios</h2>
        <${AgentChoice} about=${about} value=${agent} onChange=${(agent) => choose({ agent })} />
        <${Field} input=${choice("file", "File", "Every file", files.map((each) => each.name))} value=${file}
          onChange=${(file) => choose({ file, scenario: "" })} />
        ${file && html`<${Field} input=${choice("scenario", "Scenario", "Every scenario", scenarios)}
          value=${scenario} onChange=${(scenario) => choose({ scenario })} />`}
        <button class="primary" aria-disabled=${!idle} onClick=${() => start({ command: "run", file, scenario })}>Run</button>
      </div>
      <div class="card">
        <h2>What would go unnoticed?</h2>
        <p class="soft">Breaks the agent on purpose, one way at a time, and sees whether any scenario fails.</p>
        <button aria-disabled=${!idle} onClick=${() => start({ command: "mutate", file })}>Look for gaps</button>
      </div>
      ${about.searchable && html`<div class="card">
        <h2>Does it keep to the rule?</h2>
        <p class="soft">Puts hard cases to the agent that nobody has written down.</p>
        <div class="compact">
          <${Field} input=${choice("budget", "Ask at most", null, BUDGETS)} value=${budget} onChange=${(budget) => choose({ budget })} />
        </div>
        <button aria-disabled=${!idle} onClick=${() => start({ command: "probe", file, budget: Number(budget) })}>Look for faults</button>
      </div>`}
    </section>
    <section class="result scroll" aria-label="Result" tabindex="0">
      <${Trouble} trouble=${task.trouble} />
      ${job
        ? html`<${Job} job=${job} about=${about} go=${go} onStop=${() => act("stop_job")} />`
        : html`<div class="welcome"><h2>Nothing has been run yet</h2>
            <p>A run ends in <b>passed</b>, <b>failed</b> (the agent was wrong) or <b>could not test</b> (memtest could not see).
            ${" "}Only the first is good news.</p></div>`}
    </section>`;
}

function Job({ job: { order, running, progress, result, trouble, has_report: hasReport }, about, go, onStop }) {
  const what = order.scenario ? `"${order.scenario}"` : (order.file ?? "every file");
  const doing = { run: "Run of", mutate: "Gaps in", probe: "Search for faults, starting from" }[order.command];
  const subject = html`<p class="soft">${doing} ${what}, with ${agentName(order.agent || about.agent)}</p>`;
  if (running) {
    const share = progress.total ? { value: progress.done, max: progress.total } : {};
    return html`<div class="card running">
      <h2>Running</h2>${subject}
      <progress key=${progress.total} aria-label="Progress" ...${share} />
      <div class="bar"><p>${progress.text}</p><button class="last" onClick=${onStop}>Stop</button></div>
    </div>`;
  }
  if (!result) return html`<div class="verdict could-not-test"><h2>Could not test</h2>${subject}</div><${Trouble} trouble=${trouble} />`;
  return html`<div class="verdict ${result.status}" role="status">
      ${hasReport && html`<a href=${inWorkflow("report")} target="_blank">Open the full report</a>`}
      <h2>${result.headline}</h2>${subject}
      <ul>${result.notes.map((note) => html`<li>${note}</li>`)}</ul>
    </div>
    ${result.cards.map((card, at) => html`<${Card} key=${at} card=${card} open=${result.cards.length === 1} agent=${order.agent} go=${go} />`)}
    <${Trace} text=${result.text} />`;
}

function Card({ card, open, agent, go }) {
  const [adding, setAdding] = useState(false);
  const [kept, setKept] = useState(null);
  const lines = card.block.split("\n").map((line, at) => (at === card.marked_line ? html`<mark>${line}${"\n"}</mark>` : `${line}\n`));
  const block = html`<pre>${lines}</pre>`;
  return html`<article class="card cause ${card.status}">
    <div class="heading">
      <h3>${card.title}</h3>
      ${card.extent && html`<span class="badge">${card.extent}</span>`}
      ${kept && html`<span class="badge passed">Added to ${kept.file}</span>`}
      ${card.suggestion && html`<button aria-disabled=${Boolean(kept)} onClick=${() => setAdding(!kept)}>Add this scenario...</button>`}
    </div>
    <${Pairs} rows=${card.lines} />
    ${card.block && (card.lines.length ? html`<details open=${open}><summary>The steps</summary>${block}</details>` : block)}
    <${Trace} text=${card.trace} />
    ${card.links.length > 0 && html`<details open=${card.links.length < 4}><summary>Open in the editor</summary>
      <ul>${card.links.map((link) => html`<li>
        <button class="link" onClick=${() => go("edit", { ...link })}>${link.title}</button> <span class="soft">${link.file}</span>
      </li>`)}</ul>
    </details>`}
    ${adding && html`<${KeepDialog} go=${go} agent=${agent} suggested=${card.suggestion} onKept=${setKept} onClose=${() => setAdding(false)}
      keep=${(typed) => call("keep_finding", { block: card.block, ...typed })} />`}
  </article>`;
}
