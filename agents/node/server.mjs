// The payables agent as an HTTP service, with no dependencies: node agents/node/server.mjs [PORT]

import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import { decide, refusal } from "./payables.mjs";

// These two stand for a service's database and for what it caches in its process. A restart drops the cache only.
const stored = new Map();
const cached = new Map();

function held(namespace) {
  if (!cached.has(namespace)) cached.set(namespace, (stored.get(namespace) ?? []).map((row) => JSON.parse(row)));
  return cached.get(namespace);
}

function replace(namespace, precedents) {
  cached.delete(namespace);
  if (precedents.length === 0) stored.delete(namespace);
  else stored.set(namespace, precedents.map((precedent) => JSON.stringify(precedent)));
}

const methods = {
  // `now` starts with the date in the scenario's zone. Parsing it as a Date would move that to another zone.
  ask: ({ namespace, now, case: invoice }) => decide(invoice, held(namespace), now.slice(0, 10)),
  teach({ namespace, precedent }) {
    const refused = refusal(precedent);
    if (refused) return { refused };
    const row = { name: precedent.name, by: precedent.by, ...precedent.fields };
    held(namespace).push(row);
    if (!stored.has(namespace)) stored.set(namespace, []);
    stored.get(namespace).push(JSON.stringify(row));
  },
  withdraw: ({ namespace, name }) => replace(namespace, held(namespace).filter((one) => one.name !== name)),
  memories: ({ namespace }) => held(namespace),
  reset: ({ namespace }) => replace(namespace, []),
  restart: ({ namespace }) => void cached.delete(namespace),
  export_memory: ({ namespace }) => held(namespace),
  import_memory: ({ namespace, data }) => replace(namespace, data),
  describe: () => ({ runtime: `node ${process.versions.node}` }),
  close: ({ namespace }) => replace(namespace, []),
};

async function answer(request) {
  const name = request.url.slice(1);
  if (request.method !== "POST" || !Object.hasOwn(methods, name)) return [404, { error: "There is no such method." }];
  try {
    return [200, methods[name](await json(request)) ?? null];
  } catch (error) {
    return [error instanceof SyntaxError ? 400 : 500, { error: error.message }];
  }
}

const server = createServer(async (request, response) => {
  const [status, value] = await answer(request);
  response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(value));
});

server.listen(Number(process.argv[2] ?? 8000), "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${server.address().port}`);
});
