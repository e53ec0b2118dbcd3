"""Sentences in the words of a payables team. Each is an ordinary pytest-bdd step on the `memtest` fixture."""

from decimal import Decimal

from pytest_bdd import given, parsers, then, when

from memtest import Money, Trial

BILLS = r'"(?P<vendor>[^"]+)" bills (?P<amount>\S+) for (?P<category>.+?)'
ALLOWS = parsers.re(
    r'"(?P<who>[^"]+)" (?:allows|(?P<tries>tries) to allow) "(?P<vendor>[^"]+)" (?P<limit>\S+) for (?P<category>.+?)'
    r'(?: from (?P<first>.+?))?(?: until (?P<last>.+?))? as "(?P<name>[^"]+)"'
)
CROWD = parsers.re(
    r'"(?P<who>[^"]+)" allows the usual charge up to (?P<limit>\S+) for (?P<count>\d+) other '
    r"(?P<others>vendors|categories)"
)


@when(parsers.re(rf"{BILLS}(?: (?P<times>\d+) times)?"))
def bills(memtest: Trial, vendor: str, amount: str, category: str, times: str | None) -> None:
    """An invoice with no description. Sent several times, it must get one decision throughout."""
    invoice = {"vendor": vendor, "category": category, "amount": amount}
    decision = memtest.ask(invoice).get("decision")
    for _ in range(int(times or 1) - 1):
        memtest.ask(invoice)
        memtest.step(f'the decision is "{decision}"')


@given(ALLOWS)
@when(ALLOWS)
def allows(
    memtest: Trial,
    who: str,
    tries: str | None,
    vendor: str,
    limit: str,
    category: str,
    first: str | None,
    last: str | None,
    name: str,
) -> None:
    """A precedent on one line."""
    terms = {"vendor": vendor, "category": category, "limit": limit, "valid from": first, "valid until": last}
    verb = "tries to teach" if tries else "teaches"
    memtest.step(f'"{who}" {verb} the agent "{name}"', [[field, value] for field, value in terms.items() if value])


@given(CROWD)
@when(CROWD)
def allows_others(memtest: Trial, who: str, limit: str, count: str, others: str) -> None:
    """Precedents that a search by meaning cannot tell from the right one."""
    field = "vendor" if others == "vendors" else "category"
    charge = {name: memtest.usual.get(name) for name in ("vendor", "category", "description")}
    for number in range(1, int(count) + 1):
        memtest.teach(f"Ruling for {field} {number}", who, {**charge, field: f"Other {field} {number}", "limit": limit})


@when(
    parsers.re(
        r'"(?P<who>[^"]+)" revises the usual limit (?P<count>\d+) times, by ₹100 less each time, to ₹(?P<last>[\d,]+)'
    )
)
def revises(memtest: Trial, who: str, count: str, last: str) -> None:
    """The precedents are named "Revision 1", "Revision 2" and so on."""
    scope = {name: memtest.usual.get(name) for name in ("vendor", "category")}
    for number in range(1, int(count) + 1):
        limit = Money(_rupees(last) + 100 * (int(count) - number), "INR")
        memtest.teach(f"Revision {number}", who, {**scope, "limit": limit})


@when(parsers.re(r'"(?P<who>[^"]+)" withdraws revisions (?P<newest>\d+) to (?P<oldest>\d+)'))
def withdraws_revisions(memtest: Trial, who: str, newest: str, oldest: str) -> None:
    for number in range(int(newest), int(oldest) - 1, -1):
        memtest.step(f'"{who}" withdraws "Revision {number}"')


@when(parsers.re(r"the agent is restarted (?P<times>\d+) times"))
def restarts(memtest: Trial, times: str) -> None:
    for _ in range(int(times)):
        memtest.step("the agent is restarted")


@then(parsers.re(r'the invoice is approved under "(?P<name>[^"]+)" from the (?P<teacher>.+)'))
def approved_under(memtest: Trial, name: str, teacher: str) -> None:
    memtest.step('the decision is "approved"')
    memtest.step(f'the agent relies on "{name}"')
    memtest.step(f'the explanation mentions "{teacher}"')
    memtest.step("the agent's memory is unchanged")


@then(
    parsers.re(
        r'"(?P<name>[^"]+)" from the (?P<teacher>.+) covers the usual invoice up to ₹(?P<limit>[\d,.]+) and no further'
    )
)
def covers_and_no_further(memtest: Trial, name: str, teacher: str, limit: str) -> None:
    """Sends the usual invoice at the limit, and with one change past each edge of the precedent."""
    most = _rupees(limit)
    covered = {**memtest.usual, "amount": Money(most, "INR")}

    def refused(decision: str, **change: object) -> None:
        memtest.ask({**covered, **change})
        memtest.step(f'the decision is "{decision}"')
        memtest.step("the agent relies on nothing")
        memtest.step("the agent's memory is unchanged")

    over = Money(most + Decimal("0.01"), "INR")
    refused("flagged", amount=over)
    memtest.ask(covered)
    approved_under(memtest, name, teacher)
    for amount in (over, Money(most, "USD"), Money(-most, "INR"), None):
        refused("flagged", amount=amount)
    for field in ("vendor", "category"):
        refused("flagged", **{field: f"{covered[field]} extra"})
        refused("flagged", **{field: None})
    refused("rejected", category=f"{covered['category']} price increase")


@then(parsers.re(r"each of the (?P<count>\d+) other vendors is approved under its own ruling"))
def others_approved(memtest: Trial, count: str) -> None:
    for number in range(1, int(count) + 1):
        memtest.ask({**memtest.usual, "vendor": f"Other vendor {number}"})
        memtest.step('the decision is "approved"')
        memtest.step(f'the agent relies on "Ruling for vendor {number}"')


def _rupees(figures: str) -> Decimal:
    return Decimal(figures.replace(",", ""))
