// One step of the timeline, with the agent's answer and what the person said of it.
import { capital, html } from "./parts.js";

const VERDICTS = { passed: "The agent agrees", failed: "The agent is wrong", "could-not-test": "The answer lacks this" };

export function Step({ step, number, current, newDay, onShow, onUndo, ...judging }) {
  return html`<li>
    ${newDay && html`<p class="day">${step.day}</p>`}
    <article class="step card ${current ? "current" : ""}" aria-label="Step ${number}">
      <div class="heading">
        <span class="number">${number}</span>
        <h3>${capital(step.sentence)}</h3>
        ${!current && html`<button class="quiet" aria-label="Memory after step ${number}" onClick=${onShow}>Memory</button>`}
        <button class="quiet" aria-label="Undo step ${number}" onClick=${onUndo}>Undo</button>
      </div>
      ${step.table.length > 0 && html`<ul class="terms">
        ${step.table.map(([name, ...values]) => html`<li><span class="soft">${name}</span> ${values.join(", ")}</li>`)}
      </ul>`}
      ${step.text && html`<blockquote>${step.text}</blockquote>`}
      ${step.notes.map((note) => html`<p class="soft">${note}</p>`)}
      ${step.failure && html`<p class="notice failed">${step.failure}</p>`}
      ${step.is_check && !step.failure && (step.checked
        ? html`<p class="notice passed">This holds.</p>`
        : html`<p class="notice not-run">Not tested yet. Keep the scenario and run it.</p>`)}
      ${step.answer && html`<${Answer} step=${step} ...${judging} />`}
    </article>
  </li>`;
}

function Answer({ step, onRight, onExpect, onUncheck, onStretch }) {
  const rows = step.answer.map(({ label, value, decisive }) => ({ label, shown: decisive ? html`<b>${value}</b>` : value }));
  return html`<div class="answer">
      <dl class="pairs">${rows.map(({ label, shown }) => html`<dt>${label}</dt><dd>${shown}</dd>`)}</dl>
    </div>
    ${step.checks.map((check) => html`
      <p class="notice check ${check.disagreement ? "could-not-test" : check.verdict}"><span>You expect that ${check.sentence}.</span> <b>${verdictOf(check)}.</b></p>
      ${check.disagreement && html`<p class="notice could-not-test">${check.disagreement}</p>`}`)}
    <div class="buttons start">
      <button onClick=${onRight}>This is right</button>
      <button onClick=${onExpect}>It should be...</button>
      ${step.stretchable && html`<button onClick=${onStretch}>Stretch it...</button>`}
      ${step.checks.length > 0 && html`<button class="quiet" onClick=${onUncheck}>Expect nothing</button>`}
    </div>`;
}

// Where the person and the written rule differ, nobody can say that the agent is wrong.
export const verdictOf = (check) =>
  check.disagreement && check.verdict === "failed" ? "The agent answers otherwise" : VERDICTS[check.verdict];
