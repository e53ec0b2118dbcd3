"""The `memtest` command. This module imports nothing heavy, since the supervising process needs none of it."""

import sys

from memtest._cli.supervisor import is_supervised, needs_supervisor, supervise


def main(arguments: list[str] | None = None) -> None:
    """With `arguments`, the command runs in this very process."""
    if arguments is None and not is_supervised() and needs_supervisor(sys.argv[1:]):
        sys.exit(supervise())

    from memtest._cli.app import run_command
    from memtest._cli.supervised import own_process

    if arguments is not None:
        sys.exit(run_command(arguments))
    sys.exit(own_process(lambda: run_command(sys.argv[1:])))
