from helpdesk import HelpDesk


class Adapter:
    def __init__(self):
        self.desk = HelpDesk()

    def reset(self):
        self.desk = HelpDesk()

    async def ask(self, case):
        return {"reply": await self.desk.chat(case["speaker"], case["message"])}
