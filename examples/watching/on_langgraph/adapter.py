from helpdesk import HelpDesk


class Adapter:
    def reset(self):
        self.desk = HelpDesk()

    def ask(self, case):
        return {"reply": self.desk.chat(case["speaker"], case["message"])}
