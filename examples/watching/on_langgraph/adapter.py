from helpdesk import HelpDesk


class Adapter:
    def __init__(self):
        self.desk = HelpDesk()

    def reset(self):
        self.desk = HelpDesk()

    def ask(self, case):
        return {"reply": self.desk.chat(case["speaker"], case["message"])}
