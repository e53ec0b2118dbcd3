"""How the assistant keeps a customer's preference: one row for each customer, which a newer one replaces."""

from dataclasses import dataclass

from memtest import Store


@dataclass(frozen=True)
class Preferences:
    store: Store

    def keep(self, customer: str, seat: str) -> None:
        self.store.retain(
            _row(customer), f"Prefers the {seat} seat", scope={"customer": customer}, fields={"seat": seat}
        )

    def seat_of(self, customer: str) -> str | None:
        found = self.store.recall("preferred seat", scope={"customer": customer}, limit=1)
        return str(found[0].fields["seat"]) if found else None

    def forget(self, customer: str) -> None:
        self.store.forget(_row(customer))


def _row(customer: str) -> str:
    return f"Seat of {customer}"
