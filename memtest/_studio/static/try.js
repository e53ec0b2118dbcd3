// Trying the agent: the forms, the steps so far, and its memory.
import { KeepDialog } from "./keep.js";
import { Memory } from "./memory.js";
import { AgentChoice, Dialog, Fields, Trouble, html, submitting, useTask } from "./parts.js";
import { call } from "./server.js";
import { Step } from "./step.js";
import { StretchDialog } from "./stretch.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./vendor/libraries.js";

export function TryScreen({ about, active, go }) {
  const [timeline, setTimeline] = useState(null);
  const [shown, setShown] = useState(null);
  const [dialog, setDialog] = useState(null);
  const [task, formTask] = [useTask(), useTask()];
  const [revision, queue, list] = [useRef(0), useRef(Promise.resolve()), useRef()];

  function take(view) {
    revision.current = view.revision;
    setTimeline(view);
    return view;
  }
  const refresh = async () => take(await call("timeline"));
  // Changes go in the order in which they were asked for. After a refusal, show what the server has.
  function change(name, body) {
    const done = queue.current.then(async () => take(await call(name, { revision: revision.current, ...body })));
    queue.current = done.catch(refresh).catch(() => {});
    return done;
  }
  const act = (name, body) => task.run(() => change(name, body));
  const closeDialog = () => setDialog(null);

  useEffect(() => void (active && task.run(refresh)), [active]);
  useEffect(() => void call("wake_agent").catch(() => {}), []);
  useLayoutEffect(() => {
    setShown(null);
    list.current?.lastElementChild?.scrollIntoView({ block: "nearest" });
  }, [timeline?.steps.length]);
  if (!timeline) return html`<${Trouble} trouble=${task.trouble} />`;

  const { steps } = timeline;
  const busy = task.busy || formTask.busy;
  const current = Math.min(shown ?? Infinity, steps.length - 1);
  const checked = steps.some((step) => step.checks?.length || step.is_check);
  const stretch = async (step) => (await act("stretch_answer", { step })) && setDialog({ kind: "stretch", step });
  // An undo shifts the later steps, so a second click must not land on another.
  const unlessBusy = (work) => () => busy || work();

  return html`
    <${Forms} about=${about} steps=${steps} task=${formTask} onAdd=${(form, typed) => change("add_step", { form, typed })} />
    <section class="timeline" aria-label="What happened">
      <div class="bar">
        <h2>What happened</h2>
        <${AgentChoice} about=${about} value=${timeline.agent} onChange=${(agent) => act("ask_again", { agent })} />
      </div>
      <div class="scroll" tabindex="0" role="group" aria-label="Steps">
        <${Trouble} trouble=${timeline.trouble} />
        ${!steps.length && !timeline.trouble && html`<${Welcome} about=${about} />`}
        <ol class="steps" ref=${list} aria-live="polite">
          ${steps.map((step, at) => html`<${Step} key=${at} step=${step} number=${at + 1} current=${at === current}
            newDay=${step.day !== steps[at - 1]?.day}
            onShow=${() => setShown(at)}
            onUndo=${unlessBusy(() => act("undo_step", { step: at }))}
            onRight=${() => (step.confirmable ? act("confirm_answer", { step: at }) : setDialog({ kind: "expect", step: at }))}
            onExpect=${() => setDialog({ kind: "expect", step: at })}
            onUncheck=${() => act("remove_checks", { step: at })}
            onStretch=${() => stretch(at)} />`)}
        </ol>
      </div>
      <${Trouble} trouble=${task.trouble} all><button class="quiet" onClick=${task.dismiss}>Close</button><//>
      <div class="bar foot">
        ${busy && html`<p class="waiting" role="status">Waiting for the agent <button onClick=${() => call("stop_agent")}>Stop</button></p>`}
        ${timeline.restorable && html`<button class="quiet" onClick=${() => act("put_back")}>Put it back</button>`}
        <button class="quiet" disabled=${!steps.length && !timeline.trouble} onClick=${() => act("start_over")}>Start over</button>
        <button class="quiet" disabled=${!steps.length} onClick=${() => act("ask_again", { agent: timeline.agent })}>Ask again</button>
        <button class="primary last" disabled=${!checked} onClick=${() => setDialog({ kind: "keep" })}>Keep as a scenario...</button>
      </div>
    </section>
    <${Memory} step=${steps[current]} number=${current + 1} />
    ${dialog?.kind === "expect" && html`<${ExpectDialog} about=${about} onClose=${closeDialog}
      onSend=${(typed) => change("expect_answer", { step: dialog.step, typed })} />`}
    ${dialog?.kind === "stretch" && steps[dialog.step]?.stretch && html`<${StretchDialog} stretch=${steps[dialog.step].stretch}
      change=${(name, body) => change(name, { step: dialog.step, ...body })}
      onKeep=${() => setDialog({ kind: "keep", step: dialog.step })} onClose=${closeDialog} />`}
    ${dialog?.kind === "keep" && html`<${KeepDialog} go=${go} agent=${timeline.agent} onClose=${closeDialog}
      whole=${dialog.step !== undefined}
      keep=${(typed) => call("keep_scenario", { revision: revision.current, stretched: dialog.step, ...typed })} />`}`;
}

function Welcome({ about }) {
  const teaches = about.forms.some((form) => form.name === "teach");
  const talks = about.forms[0].name === "chat";
  let first = `Send one ${about.case} on the left.`;
  if (teaches) first = `On the left, teach it a precedent, and then send one ${about.case}.`;
  else if (talks) first = "On the left, tell it something, and then ask about it.";
  return html`<div class="welcome">
    <h3>Start with an example from your work</h3>
    <ol>
      <li><b>Try the agent.</b> ${first}</li>
      <li><b>Judge its answer.</b> Say that it is right, or what it should be.</li>
      <li><b>Keep it.</b> From then on it is tested in every run.</li>
    </ol>
    <p class="soft">The agent starts with an empty memory, on ${about.today}.</p>
  </div>`;
}

function Forms({ about, steps, task, onAdd }) {
  const [chosen, setChosen] = useState(about.forms[0].name);
  const [typed, setTyped] = useState({});
  const form = about.forms.find((each) => each.name === chosen) ?? about.forms[0];
  const values = typed[form.name] ?? {};
  const taught = [...new Set(steps.flatMap((step) => step.taught))];
  const inputs = form.inputs.map((input) => (input.widget === "precedent" ? { ...input, options: taught } : input));
  const edit = (update) => setTyped((old) => ({ ...old, [form.name]: update(old[form.name] ?? {}) }));

  // What was typed stays, since the next step is mostly the same with one change. A case starts from its precedent.
  async function send() {
    if (task.busy || !(await task.run(() => onAdd(form.name, values)))) return;
    edit((old) => ({ ...old, message: "", text: "", new: "" }));
    if (form.name === "teach") setTyped((old) => ({ ...old, case: old.case ?? { ...values, "field:note": "" } }));
  }
  function choose(name) {
    setChosen(name);
    if (!task.busy) task.dismiss();
  }

  return html`<section class="forms card" aria-label="What to do next">
    <div class="chips" role="radiogroup" aria-label="Kind of step">
      ${about.forms.map(({ name, title }) => html`<label class="chip">
        <input type="radio" name="form" checked=${name === form.name} onChange=${() => choose(name)} />${title}
      </label>`)}
    </div>
    <form key=${form.name} aria-label=${form.title} onSubmit=${submitting(send)}>
      <div class="scroll">
        <p class="soft">${form.about}</p>
        <div class=${inputs.length > 3 && form.name !== "chat" ? "compact" : ""}>
          <${Fields} inputs=${inputs} typed=${values} onChange=${edit} trouble=${task.trouble} />
        </div>
        <${Trouble} trouble=${task.trouble} />
      </div>
      <button class="primary" aria-disabled=${task.busy}>${form.button}</button>
    </form>
  </section>`;
}

function ExpectDialog({ about, onSend, onClose }) {
  const [typed, setTyped] = useState({});
  const task = useTask();
  const send = async () => (await task.run(() => onSend(typed))) && onClose();
  return html`<${Dialog} title="What should the answer be?" onClose=${onClose}>
    <form onSubmit=${submitting(send)}>
      <p class="soft">Fill in only what matters. Wording may change, so give just the word or figure that counts.</p>
      <${Fields} inputs=${about.expectation} typed=${typed} onChange=${setTyped} trouble=${task.trouble} autofocus />
      <${Trouble} trouble=${task.trouble} />
      <div class="buttons"><button type="button" onClick=${onClose}>Cancel</button><button class="primary">Expect this</button></div>
    </form>
  <//>`;
}
