// Naming a scenario and saving it, whether it was tried by hand or found by a search.
import { Dialog, Fields, Trouble, html, submitting, useTask } from "./parts.js";
import { call } from "./server.js";
import { useEffect, useState } from "./vendor/libraries.js";

const SEVERITIES = [
  ["critical", "Critical: one failure stops a release"],
  ["major", "Major: it should not happen"],
  ["minor", "Minor: a nuisance"],
];
let usual = { severity: "major", owner: "", file: "examples.feature" };

// `keep` calls the server. With `whole`, there may be several scenarios, so "Run it" runs their file.
export function KeepDialog({ keep, suggested, agent, whole, go, onKept, onClose }) {
  const [typed, setTyped] = useState({ title: "", ...usual, ...suggested });
  const [files, setFiles] = useState([]);
  const [preview, setPreview] = useState("");
  const [kept, setKept] = useState(null);
  const task = useTask();

  useEffect(() => void call("files_to_add_to").then(setFiles, () => {}), []);
  useEffect(() => {
    let wanted = true;
    const timer = setTimeout(() => {
      keep({ ...typed, title: typed.title.trim() || "...", preview: true }).then(({ text }) => wanted && setPreview(text), () => {});
    }, 150);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [typed]);

  async function save() {
    const saved = !task.busy && (await task.run(() => keep(typed)));
    if (!saved) return;
    usual = { ...usual, owner: typed.owner, file: saved.file };
    setKept(saved);
    onKept?.(saved);
  }
  const leave = (screen, wish) => () => {
    onClose();
    go(screen, wish);
  };

  if (kept) {
    const order = { command: "run", file: kept.file, scenario: whole ? null : kept.scenario, agent };
    return html`<${Dialog} key="kept" title="Saved" onClose=${onClose}>
      <p>It is in <b>${kept.file}</b>, has no mistakes, and is part of every run from now on.</p>
      <div class="buttons">
        <button onClick=${onClose}>Carry on</button>
        <button onClick=${leave("edit", kept)}>Open the file</button>
        <button class="primary" autofocus onClick=${leave("run", order)}>Run it</button>
      </div>
    <//>`;
  }
  const inputs = [
    { name: "title", label: "Title", hint: "What does this show?", required: true },
    { name: "severity", label: "How much it matters", widget: "choice", blank: null, options: SEVERITIES },
    { name: "owner", label: "Owner", hint: "Whom to ask about it" },
    { name: "file", label: "File", hint: "A new name makes a new file", options: files, required: true },
  ];
  return html`<${Dialog} title="Keep as a scenario" wide onClose=${onClose}>
    <form onSubmit=${submitting(save)}>
      <div class="beside">
        <div><${Fields} inputs=${inputs} typed=${typed} onChange=${setTyped} trouble=${task.trouble} autofocus /></div>
        <div><h3 class="label">How it will be written</h3><pre class="preview">${preview}</pre></div>
      </div>
      <${Trouble} trouble=${task.trouble} />
      <div class="buttons">
        <button type="button" onClick=${onClose}>Cancel</button>
        <button class="primary" aria-disabled=${task.busy}>${task.busy ? "Checking..." : "Save"}</button>
      </div>
    </form>
  <//>`;
}
