from helpdesk import HelpDesk


class Adapter:
    def reset(self):
        self.desk = HelpDesk()

    async def ask(self, case):
        return {"reply": await self.desk.chat(case["speaker"], case["message"])}
