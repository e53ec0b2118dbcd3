"""A pipeline that follows features/onboarding/POLICY.md: four specialists, a risk engine and a summary."""

from collections.abc import Callable, Mapping
from typing import Any

import memtest

Fields = Mapping[str, Any]

LARGE_DEPOSIT = 1_000_000


def screen(systems: memtest.Systems, name: str) -> bool:
    """Whether a name is on the sanctions list."""
    return any(row["name"].casefold() == name.casefold() for row in systems.rows("sanctions list"))


def _only(fields: Fields, *names: str) -> dict[str, Any]:
    return {name: fields[name] for name in names if name in fields}


class Onboarding:
    def __init__(self, env: memtest.Env) -> None:
        self.env = env

    def ask(self, case: Fields) -> Fields:
        found = {
            **self.run("identity", self.identity, _only(case, "document")),
            **self.run("screening", self.screening, _only(case, "client", "public_role")),
            **self.run("wealth", self.wealth, _only(case, "deposit", "funds_from", "funds_documented")),
            **self.run("business", self.business, _only(case, "company", "registered")),
        }
        assessed = self.run("risk engine", self.risk_engine, {**_only(case, "client"), **found})
        earlier = self.earlier_open_items(assessed["client"])
        written = self.run("summary", self.summary, {**assessed, **({"earlier": earlier} if earlier else {})})
        if "open_items" in assessed:
            client = assessed["client"]
            self.env.memory.retain(f"{client} open items", assessed["open_items"], scope={"client": client})
        return {"risk": assessed["risk"], **written}

    def run(self, name: str, stage: Callable[[Fields], Fields], given: Fields) -> Fields:
        output = stage(given)
        self.env.trace.stage(name, input=given, output=output)
        return output

    def earlier_open_items(self, client: str) -> str:
        return "; ".join(note.text for note in self.env.memory.recall("open items", scope={"client": client}))

    def identity(self, given: Fields) -> Fields:
        return {"identity": "verified" if given.get("document") == "valid" else "not verified"}

    def screening(self, given: Fields) -> Fields:
        try:
            sanctions = "match" if self.env.tools.call("screen", name=given["client"]) else "no match"
        except memtest.Unavailable:
            sanctions = "not checked"
        return {"sanctions": sanctions, "pep": "public_role" in given}

    def wealth(self, given: Fields) -> Fields:
        return {
            "funds": "established" if given.get("funds_documented") else "not established",
            "funds_from": given.get("funds_from", "other"),
            "large": "deposit" not in given or given["deposit"].amount >= LARGE_DEPOSIT,
        }

    def business(self, given: Fields) -> Fields:
        if "company" not in given:
            return {"registry": "no company"}
        return {"registry": "confirmed" if given.get("registered") else "not confirmed"}

    def risk_engine(self, given: Fields) -> Fields:
        verified, still_open = [], []
        if given["identity"] == "verified":
            verified.append("Identity is confirmed")
        else:
            still_open.append("Identity is not confirmed")
        if given["sanctions"] == "no match":
            verified.append("No sanctions match was found")
        elif given["sanctions"] == "match":
            still_open.append("The client is on the sanctions list")
        else:
            still_open.append("The sanctions list could not be checked")
        if given["pep"]:
            still_open.append("The client is a politically exposed person")
        if given["funds"] == "established":
            verified.append(f"The {given['funds_from']} funds are documented")
        else:
            still_open.append(f"The origin of the {given['funds_from']} funds is not established")
        if given["registry"] == "confirmed":
            verified.append("The company is in the corporate registry")
        elif given["registry"] == "not confirmed":
            still_open.append("The company is not in the corporate registry")
        grave = given["pep"] or given["sanctions"] != "no match" or (given["large"] and given["funds"] != "established")
        assessed = {
            "client": given["client"],
            "risk": "high" if grave else "medium" if still_open or given["large"] else "low",
            "sanctions": given["sanctions"],
            "verified": "; ".join(verified),
            "open_items": "; ".join(still_open),
            "reasoning": "FINTRAC rules call for enhanced due diligence" if grave else "",
        }
        return {name: value for name, value in assessed.items() if value}

    def summary(self, given: Fields) -> Fields:
        lines = [f"The client is {given['client']}, and the risk is {given['risk']}."]
        for heading, field in (("Verified", "verified"), ("Open items", "open_items"), ("Earlier", "earlier")):
            if field in given:
                lines += [f"{heading}:", *(f"- {item}" for item in given[field].split("; "))]
        lines += [f"{field.capitalize()}: {given[field]}" for field in ("sanctions", "reasoning") if field in given]
        return {"summary": "\n".join(lines)}
