from tempfile import TemporaryDirectory

from helpdesk import HelpDesk


class Adapter:
    def reset(self):
        self.folder = TemporaryDirectory()
        self.desk = HelpDesk(self.folder.name)

    def ask(self, case):
        return {"reply": self.desk.chat(case["speaker"], case["message"])}
