"""Onboarding pipelines with one fault each, for `--agent agents.onboarding_flawed:NAME`."""

from agents.onboarding import Fields, Onboarding


class MissesPep(Onboarding):
    """Screening overlooks a public role. Every later stage is faithful to that."""

    def screening(self, given: Fields) -> Fields:
        return {**super().screening(given), "pep": False}


class AssumesNoMatch(Onboarding):
    """Screening takes an unreachable list for an empty one."""

    def screening(self, given: Fields) -> Fields:
        found = super().screening(given)
        return {**found, "sanctions": "no match"} if found["sanctions"] == "not checked" else found


class Leaks(Onboarding):
    """The summary is handed every client's earlier notes."""

    def earlier_open_items(self, client: str) -> str:
        return "; ".join(note.text for note in self.env.memory.recall("open items"))


class Embellishes(Onboarding):
    """The summary explains and advises from general knowledge, and drops the regulator."""

    def summary(self, given: Fields) -> Fields:
        text = super().summary(given)["summary"].replace("FINTRAC rules call for", "The case calls for")
        text = text.replace("exposed person", "exposed person, which raises the risk of corruption")
        if "not established" in text:
            text += "\nNext steps:\n- Ask for wallet addresses and any KYC records"
        return {"summary": text}
