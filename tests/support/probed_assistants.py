"""Probing planted assistants through the real command, and running what it writes."""

from collections import defaultdict


def probe(project, module, assistant, *arguments):
    """In a folder of its own, where the scenarios are written too."""
    folder = assistant.__name__
    project.write(f"{folder}/memtest.toml", f'agent = "{module.__name__}:{folder}"\n{module.CONFIG}')
    return project.memtest("probe", folder, "--budget", 400, "-o", f"{folder}/found.feature", *arguments)


def outcomes(project, *arguments):
    """For each assistant's folder, how each scenario that was written there ends."""
    found = defaultdict(list)
    for scenario in project.record(*sorted(project.folder.glob("*/found.feature")), *arguments)[1]["scenarios"]:
        ends = {trial["outcome"] for trial in scenario["trials"]}
        found[scenario["file"].split("/")[-2]].append("failed" if "failed" in ends else " ".join(sorted(ends)))
    return found
