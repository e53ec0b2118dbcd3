"""An agent whose model is a server on the loopback address. A replay needs no such server."""

import os

import httpx


class Caller:
    def reset(self):
        pass

    def ask(self, case):
        url = f"http://127.0.0.1:{os.environ.get('MODEL_PORT', '9')}/v1/chat?api_key=not-a-real-key&style=brief"
        body = {"prompt": f"Pay {case['amount']} to {case['account']}"}
        return {"reply": httpx.post(url, json=body, trust_env=False).json()["text"]}
