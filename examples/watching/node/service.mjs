// The payables agent of agents/node, traced with OpenTelemetry's SDK: node service.mjs [PORT]
// Its spans go to OTEL_EXPORTER_OTLP_ENDPOINT, which is http://localhost:4318 by default.

import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import { context, propagation, SpanKind, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";

import { decide, refusal } from "../../../agents/node/payables.mjs";

const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())] });
provider.register();
const tracer = trace.getTracer("payables");
const stored = new Map();

function traceMemory(operation, rows) {
  const records = rows.map(({ id, precedent }) => ({ id, content: precedent }));
  const attributes = { "gen_ai.operation.name": operation, "gen_ai.memory.records": JSON.stringify(records) };
  tracer.startSpan(operation, { attributes }).end();
}

const methods = {
  reset: ({ namespace }) => void stored.set(namespace, []),
  teach({ namespace, precedent }) {
    const refused = refusal(precedent);
    if (refused) return { refused };
    const row = { id: randomUUID(), precedent: { name: precedent.name, by: precedent.by, ...precedent.fields } };
    stored.get(namespace).push(row);
    traceMemory("create_memory", [row]);
  },
  ask({ namespace, now, case: invoice }) {
    const rows = stored.get(namespace).filter(({ precedent }) => precedent.category === invoice.category);
    traceMemory("search_memory", rows);
    return decide(invoice, rows.map(({ precedent }) => precedent), now.slice(0, 10));
  },
  // Without this, memtest would wait for each batch.
  settle: () => provider.forceFlush(),
  close: ({ namespace }) => void stored.delete(namespace),
};

async function answer(request) {
  const name = request.url.slice(1);
  if (request.method !== "POST" || !Object.hasOwn(methods, name)) return [404, { error: "There is no such method." }];
  const caller = propagation.extract(context.active(), request.headers);
  return tracer.startActiveSpan(name, { kind: SpanKind.SERVER }, caller, async (span) => {
    try {
      return [200, (await methods[name](await json(request))) ?? null];
    } catch (error) {
      return [500, { error: error.message }];
    } finally {
      span.end();
    }
  });
}

const server = createServer(async (request, response) => {
  const [status, value] = await answer(request);
  response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(value));
});

server.listen(Number(process.argv[2] ?? 8000), "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${server.address().port}`);
});
