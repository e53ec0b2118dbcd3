"""Payables agents with their own memory: some sound, and many broken in one plausible way each.

Name one as `--agent broken_agents:NAME --memory own`. `BROKEN` and `SOUND` map names to classes. `SHOWN_BY_SCOPE`
names the broken ones that grant what [scope] does not cover, or refuse what it covers, through [scope]'s own fields.
"""

from planted import answers, authority, clocks, histories, limits, matching, storage, texts
from planted.base import BROKEN, SHOWN_BY_SCOPE
from planted.sound import SOUND

__all__ = ["BROKEN", "SHOWN_BY_SCOPE", "SOUND"]

FAMILIES = (answers, authority, clocks, histories, limits, matching, storage, texts)

globals().update(BROKEN | SOUND)
