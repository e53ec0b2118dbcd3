// The small pieces that every screen uses. Preact puts each value in as text, and nothing here sets HTML.
import { h, htm, useId, useLayoutEffect, useRef, useState } from "./vendor/libraries.js";

export const html = htm.bind(h);

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// Something that the server does. `run` gives what the work returns, or undefined after a trouble.
export function useTask() {
  const [state, setState] = useState({ busy: false, trouble: null });
  async function run(work) {
    setState({ busy: true, trouble: null });
    try {
      const result = await work();
      setState({ busy: false, trouble: null });
      return result;
    } catch (trouble) {
      setState({ busy: false, trouble: trouble.messages ? trouble : { messages: [String(trouble)] } });
      if (!trouble.messages) throw trouble;
    }
  }
  return { ...state, run, dismiss: () => setState((old) => ({ ...old, trouble: null })) };
}

// A trouble that is about one box is shown at that box instead, unless `all` is set.
export function Trouble({ trouble, all, children }) {
  const box = useRef();
  useLayoutEffect(() => void box.current?.scrollIntoView({ block: "nearest" }), [trouble]);
  if (!trouble || (trouble.field && !all)) return null;
  return html`<div class="notice could-not-test" role="alert" ref=${box}>
    ${trouble.messages.map((message) => html`<p>${message}</p>`)}
    <${Trace} text=${trouble.trace} />${children}
  </div>`;
}

export const Trace = ({ text }) =>
  text ? html`<details><summary>Details for an engineer</summary><pre tabindex="0">${text}</pre></details>` : null;

export const Pairs = ({ rows }) =>
  rows.length
    ? html`<dl class="pairs">${rows.map(([name, ...values]) => html`<dt>${capital(name)}</dt><dd>${values.join(", ")}</dd>`)}</dl>`
    : null;

// One box of a form, as the server describes it.
export function Field({ input, value = "", onChange, trouble, autofocus }) {
  const id = useId();
  const box = useRef();
  const { name, label, widget = "line", hint, options = [], required } = input;
  const mistake = trouble?.field === name ? trouble.messages.join(" ") : "";
  useLayoutEffect(() => void (mistake && box.current.focus()), [trouble]);
  const shared = {
    id, name, value, autofocus, ref: box,
    "aria-required": required,
    "aria-invalid": Boolean(mistake),
    "aria-describedby": mistake ? `${id}-mistake` : undefined,
    onInput: (event) => onChange(event.target.value),
  };
  if (widget === "tick") {
    const toggle = (event) => onChange(event.target.checked ? "yes" : "");
    return html`<label class="tick"><input type="checkbox" name=${name} checked=${Boolean(value)} onChange=${toggle} />${label}</label>`;
  }
  let control = html`<input ...${shared} placeholder=${hint} autocomplete="off" list=${options.length ? `${id}-list` : undefined} />
    <datalist id="${id}-list">${options.map((option) => html`<option value=${option} />`)}</datalist>`;
  if (widget === "lines") {
    const submit = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.form.requestSubmit();
    control = html`<textarea ...${shared} rows="5" placeholder=${hint} onKeyDown=${submit} />
      ${options.length > 0 && html`<select aria-label="Start from an example" value=${options.includes(value) ? value : ""} onChange=${shared.onInput}>
        <option value="">Start from an example...</option>
        ${options.map((option) => html`<option value=${option}>${option.split("\n")[0]}</option>`)}
      </select>`}`;
  } else if (widget !== "line") {
    const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
    control = html`<select ...${shared}>
      ${input.blank !== null && html`<option value="">${input.blank ?? "Choose..."}</option>`}
      ${pairs.map(([key, text]) => html`<option value=${key}>${text}</option>`)}
    </select>`;
  }
  return html`<div class="field ${widget}">
    <label for=${id}>${label}</label>${control}
    ${mistake && html`<p class="mistake" id="${id}-mistake" role="alert">${mistake}</p>`}
  </div>`;
}

export const Fields = ({ inputs, typed, onChange, trouble, autofocus }) =>
  inputs.map((input, at) => html`<${Field} key=${input.name} input=${input} value=${typed[input.name]} trouble=${trouble}
    autofocus=${autofocus && at === 0} onChange=${(value) => onChange((old) => ({ ...old, [input.name]: value }))} />`);

export function AgentChoice({ about, value, onChange }) {
  if (!about.agents.length) return null;
  const options = about.agents.map((name) => [name, agentName(name)]);
  const input = { name: "agent", label: "Agent", widget: "choice", blank: `${agentName(about.agent)}, the usual one`, options };
  return html`<${Field} input=${input} value=${value} onChange=${onChange} />`;
}

// "agents.payables_v1:Payables" is "Payables v1".
export function agentName(target) {
  const [module, name = ""] = target.split(":");
  const file = capital(module.split(".").at(-1).replaceAll("_", " "));
  return file.toLowerCase().replaceAll(" ", "").includes(name.toLowerCase()) ? file : `${name} (${file.toLowerCase()})`;
}

export const submitting = (work) => (event) => {
  event.preventDefault();
  work();
};

// The browser keeps the keyboard inside it, and closes it on Escape.
export function Dialog({ title, wide, onClose, children }) {
  const [dialog, id] = [useRef(), useId()];
  useLayoutEffect(() => {
    const [element, opener] = [dialog.current, document.activeElement];
    element.showModal();
    return () => {
      element.close();
      opener?.focus();
    };
  }, []);
  return html`<dialog ref=${dialog} class=${wide ? "wide" : ""} aria-labelledby=${id} onCancel=${onClose}>
    <h2 id=${id}>${title}</h2>${children}
  </dialog>`;
}
