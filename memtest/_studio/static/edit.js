// The list of feature files, and the one that is open.
import { createEditor, goToLine, replaceText, showRemarks } from "./editor.js";
import { Dialog, Field, Trouble, count, html, submitting, useTask } from "./parts.js";
import { call, oneAtATime, tab, workflow } from "./server.js";
import { finishTable } from "./tables.js";
import { diff3Merge, useEffect, useLayoutEffect, useRef, useState } from "./vendor/libraries.js";

const PAUSE_MILLISECONDS = 250;
const LAST_OPENED = `file in ${workflow}`;
// Drafts are written and read in order, or a late one could come back after a save.
let queue = Promise.resolve();
function inOrder(work) {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}

export function EditScreen({ wish, active, go }) {
  const [files, setFiles] = useState([]);
  const [opened, setOpened] = useState(null);
  const [naming, setNaming] = useState(false);
  const task = useTask();
  const list = () => inOrder(() => call("list_files")).then((all) => (setFiles(all), all));

  const open = (file, line) => task.run(async () => {
    const found = await inOrder(() => call("open_file", { file, tab, line }));
    sessionStorage[LAST_OPENED] = file;
    setOpened({ ...found, file, line: line && found.line, key: crypto.randomUUID() });
  });
  useEffect(() => void (wish && open(wish.file, wish.line)), [wish]);
  useEffect(() => {
    if (!active) return;
    task.run(async () => {
      const all = await list();
      const first = all.find((each) => each.name === sessionStorage[LAST_OPENED]) ?? all.find((each) => each.draft) ?? all[0];
      return !opened && !wish && first;
    }).then((first) => first && open(first.name));
  }, [active]);

  return html`
    <nav class="files" aria-label="Feature files">
      <div class="bar"><h2>Files</h2><button class="last" onClick=${() => setNaming(true)}>New file...</button></div>
      <ul class="scroll">${files.map(({ name, draft }) => html`<li key=${name}>
        <button aria-current=${name === opened?.file} onClick=${() => name === opened?.file || open(name)}>
          ${name.replace(/\.feature$/, "")}${draft && html` <span class="badge could-not-test">Unsaved</span>`}
        </button>
      </li>`)}</ul>
    </nav>
    <section class="editing" aria-label="Editor">
      <${Trouble} trouble=${task.trouble} />
      ${opened && html`<${OpenFile} key=${opened.key} opened=${opened} active=${active} go=${go} onDraft=${() => list().catch(() => {})} />`}
    </section>
    ${naming && html`<${NewFile} onClose=${() => setNaming(false)} onMade=${(file) => open(file, 1).then(list)} />`}`;
}

function OpenFile({ opened: { file, saved, draft, line }, active, go, onDraft }) {
  const [parent, editor] = [useRef(), useRef()];
  // The saved file from which the editor's text was made.
  const base = useRef(draft?.base ?? saved);
  const [unsaved, setUnsaved] = useState(Boolean(draft));
  const [report, setReport] = useState(null);
  const [trouble, setTrouble] = useState(null);
  const [conflict, setConflict] = useState(base.current.version !== saved.version);
  const task = useTask();
  const text = () => editor.current.state.doc.toString();

  const [{ check, keepDraft, draftBody, pending }] = useState(() => {
    const pending = { draft: false };
    const draftBody = () => ({ file, tab, text: text(), base: base.current.text, version: base.current.version });
    const keepDraft = oneAtATime(() => inOrder(async () => {
      const body = draftBody();
      await call("keep_draft", body);
      pending.draft = body.text !== text();
    }).catch(setTrouble));
    const check = oneAtATime(async () => {
      const checked = text();
      try {
        const found = await call("check_file", { file, text: checked });
        setTrouble(null);
        if (checked === text()) setReport({ ...found, remarks: showRemarks(editor.current, found.remarks) });
      } catch (trouble) {
        setReport(null);
        setTrouble(trouble);
      }
    });
    return { check, keepDraft, draftBody, pending };
  });

  useLayoutEffect(() => {
    let timer;
    const words = call("offer_words", { file }).catch(() => null);
    function onChange() {
      pending.draft = true;
      setUnsaved(text() !== base.current.text);
      setReport((old) => old && { ...old, stale: true });
      keepDraft();
      clearTimeout(timer);
      timer = setTimeout(check, PAUSE_MILLISECONDS);
    }
    // The last keystrokes before the page closes. A browser sends only so much then, so for a long file it asks.
    function leaving(event) {
      if (!pending.draft) return;
      if (new Blob([JSON.stringify(draftBody())]).size > 60_000) event.preventDefault();
      else call("keep_draft", draftBody(), { keepalive: true }).catch(() => {});
    }
    const view = createEditor({ parent: parent.current, text: (draft ?? saved).text, label: file, vocabulary: () => words, onChange });
    editor.current = view;
    if (line) goToLine(view, saved.version ? line : view.state.doc.lines);
    check();
    addEventListener("beforeunload", leaving);
    return () => {
      clearTimeout(timer);
      removeEventListener("beforeunload", leaving);
      view.destroy();
    };
  }, []);
  useEffect(() => void onDraft(), [unsaved]);

  const onDisk = () => inOrder(() => call("saved_file", { file }));
  function rebase(latest, merged) {
    base.current = latest;
    replaceText(editor.current, merged);
    setUnsaved(merged !== latest.text);
    setConflict(false);
    keepDraft();
  }
  // Another screen, tab or program may have saved the file meanwhile.
  useEffect(() => {
    async function catchUp() {
      const latest = await onDisk().catch(() => base.current);
      if (latest.version === base.current.version) return;
      if (text() === base.current.text) rebase(latest, latest.text);
      else setConflict(true);
    }
    if (active) catchUp();
  }, [active]);

  const save = () => task.run(() => inOrder(async () => {
    finishTable(editor.current);
    if (text() === base.current.text) return true;
    try {
      base.current = await call("save_file", { file, tab, text: text(), version: base.current.version });
    } catch (trouble) {
      if (!trouble.conflict) throw trouble;
      return setConflict(true);
    }
    setUnsaved(text() !== base.current.text);
    return true;
  }));
  const discard = () => task.run(async () => {
    const latest = await onDisk();
    rebase(latest, latest.text);
  });
  const combine = () => task.run(async () => {
    const latest = await onDisk();
    rebase(latest, combined(text(), base.current.text, latest.text));
  });
  async function run(one) {
    if (!(await save())) return;
    const { doc, selection } = editor.current.state;
    const line = doc.lineAt(selection.main.head).number;
    const scenario = one ? await task.run(() => call("scenario_at", { file, line })) : null;
    if (scenario !== undefined) go("run", { command: "run", file, scenario });
  }
  function shortcuts(event) {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    save();
  }

  return html`<div class="open-file" onKeyDown=${shortcuts}>
    <div class="bar">
      <h2>${file}</h2>
      <span class="soft saving" role="status">${unsaved ? "Not saved yet. Your draft is kept." : "Saved"}</span>
      <span class="last" />
      ${unsaved && html`<button class="quiet" onClick=${discard}>Drop my changes</button>`}
      <button onClick=${() => run(true)}>Run this scenario</button>
      <button onClick=${() => run(false)}>Run the file</button>
      <button class="primary" aria-disabled=${!unsaved} onClick=${save}>Save</button>
    </div>
    ${conflict && html`<div class="notice could-not-test bar" role="alert">
      <p>This file was changed elsewhere after you opened it. Nothing has been overwritten.</p>
      <button class="last" onClick=${combine}>Combine both changes</button>
    </div>`}
    <${Trouble} trouble=${task.trouble ?? trouble} all />
    <div class="editor card" ref=${parent} />
    <${Remarks} report=${report} failed=${trouble} onShow=${(number) => goToLine(editor.current, number)} />
  </div>`;
}

// Where both changed the same lines, both stay, between marks. The file cannot be saved until they are gone.
function combined(mine, base, theirs) {
  const [ours, older, other] = [mine, base, theirs].map((text) => text.split("\n"));
  return diff3Merge(ours, older, other)
    .flatMap(({ ok, conflict }) => ok ?? ["<<<<<<< Yours", ...conflict.a, "======= Theirs", ...conflict.b, ">>>>>>> Keep one, and delete these three marks"])
    .join("\n");
}

function Remarks({ report, failed, onShow }) {
  if (!report) return html`<div class="remarks"><p class="soft">${failed ? "Not checked." : "Checking..."}</p></div>`;
  const mistakes = report.remarks.filter((remark) => !remark.advice);
  const summary = mistakes.length
    ? html`<span class="badge failed">${count(mistakes.length, "mistake")}</span> Once saved, a mistake stops the whole run.`
    : html`<span class="badge passed">No mistakes</span> ${count(report.scenarios, "scenario")}`;
  return html`<div class="remarks" aria-busy=${Boolean(report.stale)}>
    <div class="bar"><p role="status">${summary}</p><p class="soft last">Ctrl+Space shows what you can write</p></div>
    <ul>${report.remarks.map(({ line, advice, cause, fix, mend }) => html`<li>
      <button class="link" onClick=${() => onShow(line)}>Line ${line}</button>
      <p>${advice && "Advice: "}${cause} <span class="soft">${fix}</span></p>
      ${mend && html`<button onClick=${mend}>Fix it</button>`}
    </li>`)}</ul>
  </div>`;
}

function NewFile({ onMade, onClose }) {
  const [file, setFile] = useState("");
  const task = useTask();
  async function make() {
    const name = await task.run(() => call("new_file", { file, tab }));
    if (!name) return;
    onClose();
    onMade(name);
  }
  return html`<${Dialog} title="New file" onClose=${onClose}>
    <form onSubmit=${submitting(make)}>
      <${Field} input=${{ name: "file", label: "Name", hint: "such as freight", required: true }} value=${file}
        onChange=${setFile} trouble=${task.trouble} autofocus />
      <${Trouble} trouble=${task.trouble} />
      <div class="buttons"><button type="button" onClick=${onClose}>Cancel</button><button class="primary">Start it</button></div>
    </form>
  <//>`;
}
