// The frame of the page, and moving between its four screens.
import { EditScreen } from "./edit.js";
import { Trouble, html, useTask } from "./parts.js";
import { RunScreen } from "./run.js";
import { call, inWorkflow, workflow, workflows } from "./server.js";
import { SignScreen } from "./sign.js";
import { TryScreen } from "./try.js";
import { render, useEffect, useState } from "./vendor/libraries.js";

const SCREENS = {
  try: ["Try it", TryScreen],
  edit: ["Edit", EditScreen],
  run: ["Run", RunScreen],
  sign: ["Sign off", SignScreen],
};
const addressed = () => (Object.hasOwn(SCREENS, location.hash.slice(1)) ? location.hash.slice(1) : "try");

function Studio() {
  const [about, setAbout] = useState(null);
  const [screen, setScreen] = useState(addressed());
  // Each screen that has been seen stays, with what was typed in it. Its value is what it was last asked to do.
  const [wishes, setWishes] = useState({ [addressed()]: null });
  const task = useTask();
  const describe = () => task.run(async () => setAbout(await call("describe")));

  function show(name, wish) {
    setWishes((old) => ({ ...old, [name]: wish ?? old[name] }));
    setScreen(name);
  }
  function go(name, wish) {
    history.pushState(null, "", `#${name}`);
    show(name, wish);
  }
  useEffect(() => void addEventListener("hashchange", () => show(addressed())), []);
  useEffect(() => void describe(), [screen]);

  return html`
    <header>
      <h1>memtest <span>studio</span></h1>
      <nav aria-label="Screens">
        ${Object.entries(SCREENS).map(([name, [title]]) =>
          html`<a href="#${name}" aria-current=${name === screen ? "page" : undefined}>${title}</a>`)}
      </nav>
      ${workflows.length > 1
        ? html`<select aria-label="Workflow" value=${workflow} onChange=${(event) => location.assign(inWorkflow("./", event.target.value))}>
            ${workflows.map((name) => html`<option>${name}</option>`)}
          </select>`
        : html`<span class="soft">${workflow === "." ? "" : workflow}</span>`}
    </header>
    <main>
      <${Trouble} trouble=${task.trouble}><button onClick=${describe}>Try again</button><//>
      ${about && Object.entries(wishes).map(([name, wish]) => html`
        <div key=${name} class="screen ${name}" hidden=${name !== screen}>
          <${SCREENS[name][1]} about=${about} wish=${wish} active=${name === screen} go=${go} />
        </div>`)}
    </main>`;
}

render(html`<${Studio} />`, document.body);
