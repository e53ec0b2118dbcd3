"""The `[recordings]` table of memtest.toml."""

from pydantic import Field

from memtest._core.section import Section


class Recordings(Section):
    """With this table, the agent's HTTP calls are answered from recordings, and one that is not there is an error."""

    folder: str = Field(default="recordings", min_length=1)
    """Where the recordings are kept, from the workflow's folder."""
    live: tuple[str, ...] = ()
    """Hosts that are always called for real, such as that of the agent's own memory: `host` or `host:port`."""
