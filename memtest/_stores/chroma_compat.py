"""The parts of chromadb, outside its documented client, that keep memtest's client apart from the agent's."""

from typing import Any

from chromadb.config import Settings
from chromadb.telemetry.product import ProductTelemetryClient
from typing_extensions import override


class NoTelemetry(ProductTelemetryClient):
    """Chroma 1.0 reports through the `posthog` module, and would switch that off for the agent as well."""

    @override
    def capture(self, event: object) -> None:
        pass


def isolated_settings(**values: Any) -> Settings:
    """Chroma's defaults. `Settings()` would add the environment and `.env`, which describe the agent's own Chroma."""
    # Settings is a pydantic 1 model in Chroma 1.0, and a pydantic 2 model in later releases.
    construct = getattr(Settings, "model_construct", None) or Settings.construct
    return construct(anonymized_telemetry=False, chroma_product_telemetry_impl=f"{__name__}.NoTelemetry", **values)
