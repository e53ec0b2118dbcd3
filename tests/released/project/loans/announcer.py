"""An agent that calls out once in each trial, so that each trial leaves a recording under its label."""

import os
import urllib.request

from lender import OwnLender


class Announcer(OwnLender):
    def reset(self):
        super().reset()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        opener.open(f"http://127.0.0.1:{os.environ['MODEL_PORT']}/pytest.ini").close()
