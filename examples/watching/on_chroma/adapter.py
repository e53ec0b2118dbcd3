from helpdesk import HelpDesk


class Adapter:
    def __init__(self, env):
        self.desk = HelpDesk(collection=env.namespace)

    def reset(self):
        self.desk.clear()

    def ask(self, case):
        return {"reply": self.desk.chat(case["speaker"], case["message"])}
