"""A model server on 127.0.0.1 that speaks each vendor's protocol, and counts a token for each word."""

import base64
import gzip
import json
import re
import struct
import threading
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def words_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    return sum(map(words_in, value)) if isinstance(value, list) else len(str(value).split())


def vector(text):
    counts = [0.0] * 32
    for word in text.lower().split():
        counts[zlib.crc32(word.strip(".,?").encode()) % 31] += 1
    counts[31] = 3.0
    length = sum(count * count for count in counts) ** 0.5
    return [count / length for count in counts]


def chat(request, said, sent, received):
    message = {"role": "assistant", **(said if isinstance(said, dict) else {"content": said})}
    head = {"id": "chat-1", "created": 1, "model": request["model"]}
    usage = {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received}
    if not request.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    head["object"] = "chat.completion.chunk"
    events = [{**head, "choices": [{"index": 0, "delta": {"content": letter}}]} for letter in said]
    return events + ([{**head, "choices": [], "usage": usage}] if request.get("stream_options") else [])


def responses(request, said, sent, received):
    content = [{"type": "output_text", "text": said, "annotations": []}]
    whole = {"id": f"resp-{sent}", "object": "response", "model": request["model"], "status": "completed"}
    whole["output"] = [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}]
    whole["usage"] = {"input_tokens": sent, "output_tokens": received, "total_tokens": sent + received}
    if not request.get("stream"):
        return whole
    return [{"type": "response.output_text.delta", "delta": said}, {"type": "response.completed", "response": whole}]


def anthropic(request, said, sent, received):
    usage = {"input_tokens": sent - 2, "cache_read_input_tokens": 2, "output_tokens": received}
    whole = {"id": "msg-1", "type": "message", "role": "assistant", "model": request.get("model", "claude")}
    if not request.get("stream"):
        return {**whole, "content": [{"type": "text", "text": said}], "stop_reason": "end_turn", "usage": usage}
    return [
        {"type": "message_start", "message": {**whole, "content": [], "usage": {**usage, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": said}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": received}},
        {"type": "message_stop"},
    ]


def gemini(request, said, sent, received):
    usage = {"promptTokenCount": sent, "candidatesTokenCount": received - 1, "thoughtsTokenCount": 1}
    whole = {"candidates": [{"content": {"role": "model", "parts": [{"text": said}]}}], "usageMetadata": usage}
    return [{"usageMetadata": {"promptTokenCount": sent}}, whole] if request.get("stream") else whole


def converse(request, said, sent, received):
    usage = {"inputTokens": sent, "outputTokens": received, "totalTokens": sent + received}
    if not request.get("stream"):
        message = {"role": "assistant", "content": [{"text": said}]}
        return {"output": {"message": message}, "stopReason": "end_turn", "usage": usage}
    delta = {"contentBlockIndex": 0, "delta": {"text": said}}
    return aws_frame("contentBlockDelta", delta) + aws_frame("metadata", {"usage": usage})


def invoke(request, said, sent, received):
    reply = anthropic(request, said, sent, received)
    if not request.get("stream"):
        return reply
    return b"".join(aws_frame("chunk", {"bytes": base64.b64encode(json.dumps(e).encode()).decode()}) for e in reply)


def aws_frame(kind, payload):
    headers = b""
    for name, value in {":event-type": kind, ":message-type": "event", ":content-type": "application/json"}.items():
        headers += bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + body
    return frame + struct.pack(">I", zlib.crc32(frame))


SHAPES = {
    "/chat/completions": chat,
    "/responses": responses,
    "/messages": anthropic,
    "enerateContent": gemini,
    "/converse": converse,
    "/invoke": invoke,
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request, model = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        shape = next((shape for mark, shape in SHAPES.items() if mark in self.path), None)
        if self.path.endswith("/embeddings"):
            texts = request["input"] if isinstance(request["input"], list) else [request["input"]]
            model.embedded += (count := words_in(texts))
            data = [{"index": index, "embedding": vector(text)} for index, text in enumerate(texts)]
            self.reply(200, {"data": data, "usage": {"prompt_tokens": count, "total_tokens": count}})
        elif shape is None:
            self.reply(200, {"ok": True})
        elif model.errors:
            self.reply(model.errors.pop(), {"error": {"message": "busy"}})
        else:
            said = model.say(request)
            sent, received = words_in(request) + 2, words_in(said) + 1
            model.requests.append(request)
            model.tokens += sent + received
            request = {**request, "stream": request.get("stream") or "stream" in self.path}
            self.reply(200, shape(request, said, sent, received))

    def reply(self, status, value):
        self.send_response(status)
        with suppress(ConnectionError):
            if isinstance(value, dict):
                body = json.dumps(value).encode()
                if "gzip" in self.headers.get("Accept-Encoding", ""):
                    body = gzip.compress(body)
                    self.send_header("Content-Encoding", "gzip")
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)
                return
            if isinstance(value, list):
                self.send_header("Content-Type", "text/event-stream")
                names = [f"event: {event['type']}\n" if "type" in event else "" for event in value]
                value = "".join(f"{n}data: {json.dumps(e)}\n\n" for n, e in zip(names, value, strict=True)).encode()
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            pieces = [value[start : start + 61] for start in range(0, len(value), 61)]
            self.wfile.write(b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""]))

    def log_message(self, *_):
        pass


@contextmanager
def model_server(say=lambda request: "Noted, thank you."):
    """What is yielded has `url`, the `requests` that it answered, its count of `tokens`, and `errors` to give first."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as model:
        model.say, model.requests, model.errors, model.tokens, model.embedded = say, [], [], 0, 0
        model.url = f"http://127.0.0.1:{model.server_port}"
        model.handle_error = lambda *_: None
        threading.Thread(target=model.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()


def discreet_model(request):
    """It extracts facts for mem0 and uses the tools that it is given, but its replies repeat nothing."""
    last = request["messages"][-1]
    if request.get("response_format"):
        new = last["content"].partition("## New Messages")[2]
        return json.dumps({"memory": [{"id": "0", "text": fact} for fact in re.findall(r"I live at [\w ]+", new)]})
    if request.get("tools") and last["role"] == "user":
        customer, _, text = last["content"].partition(": ")
        name, more = ("read_notes", {}) if text.endswith("?") else ("save_note", {"text": text})
        call = {"name": name, "arguments": json.dumps({"customer": customer, **more})}
        return {"tool_calls": [{"id": "call-1", "type": "function", "function": call}]}
    return "Noted, thank you."
