// The agent's memory after one step: what it recalled, what it wrote, and what it holds.
import { Pairs, count, html } from "./parts.js";

export function Memory({ step, number }) {
  return html`<section class="memory" aria-label="The agent's memory">
    <div class="bar"><h2>Its memory</h2>${step && html`<span class="soft">after step ${number}</span>`}</div>
    <div class="scroll" tabindex="0" role="group" aria-label="Memories">
      ${step?.answer && html`<${Recalled} rows=${step.recalled} />`}
      ${step ? html`<${Held} step=${step} />` : html`<p class="soft">What the agent stores and recalls will show here.</p>`}
    </div>
  </section>`;
}

// A name that is only a random id tells a person nothing.
function Words({ row: { name, text } }) {
  if (text && /^[0-9a-f-]{24,}$/i.test(name)) return html`<b>${text}</b>`;
  return html`<b>${name}</b>${text && html`<p>${text}</p>`}`;
}

function Recalled({ rows }) {
  return html`<h3 class="label">Recalled for this answer</h3>
    ${rows === null && html`<p class="soft">memtest cannot see what this agent recalls.</p>`}
    ${rows?.length === 0 && html`<p class="soft">Nothing.</p>`}
    <ul class="recalled">${rows?.map((row) => html`<li class="card"><${Words} row=${row} /><p class="soft">${row.why}</p></li>`)}</ul>`;
}

function Held({ step: { memory, memory_size: size, removed } }) {
  if (!memory) return html`<h3 class="label">Stored</h3><p class="soft">memtest cannot see into this agent's memory.</p>`;
  return html`<h3 class="label">Stored</h3>
    ${removed.map((name) => html`<p class="notice not-run">Just removed: ${name}</p>`)}
    ${size === 0 && html`<p class="soft">Nothing.</p>`}
    <ul class="stored">${memory.map((row) => html`<li class="card">
      ${row.new && html`<span class="badge passed">Just written</span>`}
      <${Words} row=${row} />
      <${Pairs} rows=${row.fields} />
    </li>`)}</ul>
    ${size > memory.length && html`<p class="soft">And ${count(size - memory.length, "other")}.</p>`}`;
}
