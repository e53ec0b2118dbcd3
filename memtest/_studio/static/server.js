// Calling the server. The token is in the page's own path, so a relative address carries it.

export const workflows = await (await fetch("workflows")).json();
const asked = new URLSearchParams(location.search).get("workflow");
export const workflow = workflows.includes(asked) ? asked : workflows[0];
export const inWorkflow = (address, name = workflow) => `${address}?${new URLSearchParams({ workflow: name })}`;

// Names this tab's drafts, also after a reload.
export const tab = (sessionStorage.tab ??= crypto.randomUUID());

const GONE = "The studio has stopped. Ask for it to be started again, and open its new link. Your drafts are kept.";
const BROKEN = "Something went wrong in the studio itself. The window in which it was started says more.";

// Throws a trouble: { messages, trace, field, conflict }.
export async function call(name, body = {}, options = {}) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(inWorkflow(`api/${name}`), { ...request, ...options }).catch(() => null);
  if (!response || response.status === 403) throw { messages: [GONE] };
  if (response.ok) return response.json();
  throw await response.json().catch(() => ({ messages: [BROKEN] }));
}

// Work that is asked for while it is under way is done once more afterwards, however often it was asked for.
export function oneAtATime(work) {
  let running = null;
  let wanted = false;
  return () => {
    wanted = true;
    return (running ??= (async () => {
      try {
        while (wanted) {
          wanted = false;
          await work();
        }
      } finally {
        running = null;
      }
    })());
  };
}
