// What has changed since the last sign-off, and signing.
import { Field, Trouble, capital, count, html, submitting, useTask } from "./parts.js";
import { call } from "./server.js";
import { useEffect, useState } from "./vendor/libraries.js";

const day = (moment) => new Date(moment).toLocaleDateString("en-GB", { dateStyle: "long" });

export function SignScreen({ active, go }) {
  const [standing, setStanding] = useState(null);
  const [name, setName] = useState("");
  const [loading, signing] = [useTask(), useTask()];
  const load = () => loading.run(async () => setStanding(await call("standing")));
  useEffect(() => void (active && load()), [active]);
  if (!standing) return html`<${Trouble} trouble=${loading.trouble} />`;

  const { signatures, changes, files, drafts } = standing;
  async function sign() {
    if (signing.busy) return;
    if (await signing.run(() => call("sign", { name, files }))) setName("");
    load();
  }
  let [tone, headline] = ["not-run", "Nobody has signed these specs yet"];
  if (signatures.length && changes.length) [tone, headline] = ["could-not-test", `${count(changes.length, "file")} changed since the last sign-off`];
  else if (signatures.length) [tone, headline] = ["passed", "Signed, and nothing has changed since"];

  return html`
    <section class="side" aria-label="Sign">
      <form class="card" onSubmit=${submitting(sign)}>
        <h2>Sign these specs</h2>
        <p class="soft">You say that the scenarios describe the work as it should be done. It records your name, and does not say that the agent passes them.</p>
        ${drafts.length > 0 && html`<p class="notice could-not-test">Unsaved changes are not signed: ${drafts.join(", ")}.</p>`}
        <${Field} input=${{ name: "name", label: "Your name", required: true }} value=${name} onChange=${setName} trouble=${signing.trouble} />
        <button class="primary" aria-disabled=${signing.busy}>${signing.busy ? "Checking..." : "Sign"}</button>
        <${Trouble} trouble=${signing.trouble} />
      </form>
    </section>
    <section class="result scroll" aria-label="Changes" tabindex="0">
      <${Trouble} trouble=${loading.trouble} />
      <div class="verdict ${tone}" role="status">
        <h2>${headline}</h2>
        <ul>${signatures.map((each) => html`<li>Signed by ${each.name} on ${day(each.at)}</li>`)}</ul>
        ${!signatures.length && html`<p>A signature would cover ${count(changes.length, "file")}.</p>`}
      </div>
      ${changes.map((change) => html`<${Change} change=${change} first=${!signatures.length} go=${go} />`)}
    </section>`;
}

function Change({ change: { name, change, lines }, first, go }) {
  const line = (text) => {
    if (text[0] === "+") return html`<ins>${text}${"\n"}</ins>`;
    if (text[0] === "-") return html`<del>${text}${"\n"}</del>`;
    return text === "@" ? "  ...\n" : `${text}\n`;
  };
  return html`<article class="card change">
    <div class="heading">
      <h3>${name}</h3>
      ${!first && html`<span class="badge">${capital(change)}</span>`}
      ${change !== "removed" && name.endsWith(".feature") &&
        html`<button class="quiet" aria-label="Open ${name}" onClick=${() => go("edit", { file: name })}>Open</button>`}
    </div>
    ${lines ? html`<pre>${lines.map(line)}</pre>` : !first && html`<p class="soft">The studio cannot show which lines changed. Read the whole file.</p>`}
  </article>`;
}
