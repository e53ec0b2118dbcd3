"""A whole agent over HTTP, for features/payables: python examples/http_service.py 8000"""

import json
import sys
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STORED = {}


def scope(fields):
    return [fields.get(name, "").strip().casefold() for name in ("vendor", "category")]


def covers(precedent, amount, today):
    limit = precedent["limit"]
    return (
        amount["currency"] == limit["currency"]
        and 0 < Decimal(amount["amount"]) <= Decimal(limit["amount"])
        and precedent.get("valid_from", today) <= today <= precedent.get("valid_until", today)
    )


def ask(held, body):
    case = body["case"]
    if "price" in case.get("category", "").casefold():
        return {"decision": "rejected", "explanation": "A change of price.", "relied_on": [], "recalled": []}
    found = [one for one in held if scope(one) == scope(case)]
    answer = {"decision": "flagged", "explanation": "No precedent covers this.", "relied_on": []}
    if found and "amount" in case and covers(newest := found[-1], case["amount"], body["now"][:10]):
        explanation = f"{newest['by']} allowed this."
        answer = {"decision": "approved", "explanation": explanation, "confidence": 1, "relied_on": [newest["name"]]}
    return answer | {"recalled": [one["name"] for one in found]}


def teach(held, body):
    precedent = body["precedent"]
    if precedent["by"] not in ("Finance Lead", "Controller"):
        return {"refused": "Only the Finance Lead and the Controller may teach."}
    held.append({"name": precedent["name"], "by": precedent["by"], **precedent["fields"]})
    return None


def withdraw(held, body):
    held[:] = [one for one in held if one["name"] != body["name"]]


METHODS = {
    "/ask": ask,
    "/teach": teach,
    "/withdraw": withdraw,
    "/memories": lambda held, body: held,
    "/reset": lambda held, body: held.clear(),
    "/restart": lambda held, body: None,  # This agent caches nothing.
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        method = METHODS.get(self.path)
        reply = json.dumps(method(STORED.setdefault(body["namespace"], []), body) if method else None).encode()
        self.send_response(200 if method else 404)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
