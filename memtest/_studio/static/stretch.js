// The nearest cases to one that was granted. The person answers first, and the agent afterwards.
import { Dialog, Trouble, capital, count, html, useTask } from "./parts.js";
import { call } from "./server.js";
import { verdictOf } from "./step.js";
import { useState } from "./vendor/libraries.js";

export function StretchDialog({ stretch: { field, choices, rows }, change, onKeep, onClose }) {
  const [asking, choosing] = [useTask(), useTask()];
  // A choice shows at once, before the server has confirmed it.
  const [picked, setPicked] = useState({});
  const chosenAt = (row) => (row in picked ? picked[row] : rows[row].chosen);
  const decided = [...rows.keys()].filter((row) => chosenAt(row) !== null);
  const unasked = decided.filter((row) => !rows[row].answer);
  const disagreement = rows.find((row) => row.check?.disagreement);

  async function choose(row, chosen) {
    setPicked((old) => ({ ...old, [row]: chosen }));
    if (!(await choosing.run(() => change("choose_answer", { row, chosen })))) setPicked({});
  }
  const ask = () => asking.busy || asking.run(async () => {
    for (const row of unasked) await change("ask_neighbour", { row });
  });

  return html`<${Dialog} title="Stretch it" wide onClose=${onClose}>
    <p class="soft">Each of these ${rows.length} cases differs from yours in one thing. Say what should happen, and only then see what the agent does.</p>
    <div class="scroll">
      <table class="neighbours">
        <thead><tr><th>What differs</th><th>What you expect of the ${field.toLowerCase()}</th><th>The agent</th></tr></thead>
        <tbody>${rows.map((row, at) => html`<tr>
          <th scope="row">${row.label}<span class="soft">${row.change}</span></th>
          <td><div class="chips" role="radiogroup" aria-label="${row.label}: ${row.change}">
            ${[...choices.entries(), [null, "skip"]].map(([chosen, text]) => html`<label class="chip ${chosen === null ? "skip" : ""}">
              <input type="radio" name="row-${at}" checked=${chosenAt(at) === chosen} onChange=${() => choose(at, chosen)} />
              ${capital(text.replaceAll('"', ""))}
            </label>`)}
          </div></td>
          <td>${row.answer && html`<${Outcome} row=${row} field=${field} />`}</td>
        </tr>`)}</tbody>
      </table>
    </div>
    ${disagreement && html`<p class="notice could-not-test" role="status"><b>${disagreement.label}.</b> ${disagreement.check.disagreement}</p>`}
    <${Trouble} trouble=${asking.trouble ?? choosing.trouble} />
    <div class="buttons">
      ${asking.busy && html`<p class="waiting" role="status">Asking <button onClick=${() => call("stop_agent")}>Stop</button></p>`}
      <button onClick=${onClose}>Close</button>
      <button class=${unasked.length ? "primary" : ""} aria-disabled=${!unasked.length} onClick=${ask}>See what the agent does</button>
      <button class=${unasked.length ? "" : "primary"} disabled=${!decided.length || asking.busy || choosing.busy} onClick=${onKeep}>
        Keep ${count(decided.length, "case")}...
      </button>
    </div>
  <//>`;
}

function Outcome({ row: { answer, check }, field }) {
  const badge = check.disagreement
    ? html`<span class="badge could-not-test">The procedure is unclear</span>`
    : html`<span class="badge ${check.verdict}">${verdictOf(check)}</span>`;
  return html`${badge} ${answer.find((part) => part.label === field)?.value}`;
}
