"""An OpenAI-compatible server on the loopback address, and a workflow whose agent says what a test tells it to."""

import json
import re
import textwrap
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def has_every_word(text, statement):
    """A judge that knows no synonym."""
    return set(re.findall(r"\w{4,}", statement.lower())) <= set(re.findall(r"\w+", text.lower()))


HANG_UP = (None, None)


def completion(content, finish_reason="stop", **message):
    message = {"role": "assistant", "content": content, **message}
    return 200, {"choices": [{"message": message, "finish_reason": finish_reason}]}


class ChatServer:
    """`rule` decides each verdict, unless `reply` is set and returns a status and a body of its own, or HANG_UP.

    Each reply carries `headers`. By default they spare a client the wait before it tries again.
    """

    def __init__(self):
        self.rule, self.reply, self.requests = has_every_word, None, []
        self.headers = {"Retry-After": "0"}
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                outer.requests.append((self.path, self.headers.get("Authorization"), body))
                status, answer = (outer.reply and outer.reply(body)) or outer.verdict(body)
                if status is None:
                    return
                content = json.dumps(answer).encode()
                self.send_response_only(status)
                for name, value in outer.headers.items():
                    self.send_header(name, value)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def verdict(self, body):
        return completion(json.dumps({"supported": self.rule(**json.loads(body["messages"][-1]["content"]))}))

    def close(self):
        self._server.shutdown()
        self._server.server_close()


BOTH = """\
Then the summary adds nothing to the case
And the summary leaves out nothing from the case"""


def summarising(project, pairs, judge="", steps=BOTH, top="", tags=""):
    """One scenario for each source and its summary. `judge` is the body of the [judge] table."""
    project.write(
        "memtest.toml",
        f'agent = "agent:Agent"\nmemory = "own"\n{top}\n[fields]\nsource = "text"\n[answer]\nsummary = "text"\n'
        + f"[judge]\n{judge}\n" * bool(judge),
    )
    project.write(
        "agent.py",
        f"""
        class Agent:
            def reset(self): pass
            def memories(self): return []
            def ask(self, case): return {{"summary": {dict(pairs)!a}[case["source"]]}}
        """,
    )
    scenarios = (
        f"  {tags}\n  Scenario: Case {number}\n    When the agent receives this case:\n      | source | {cell} |\n"
        + textwrap.indent(steps, "    ")
        for number, cell in enumerate((source.replace("\n", "\\n") for source, _ in pairs), 1)
    )
    project.write("cases.feature", "Feature: Summaries\n" + "\n".join(scenarios) + "\n")
    return project
