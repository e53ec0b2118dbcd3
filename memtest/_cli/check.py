"""`memtest check`."""

from memtest._cli.parameters import Paths


def check(paths: Paths = None) -> None:
    """Find mistakes in specs, without loading the agent. Exits 2 if there is any; advice does not count."""
    from memtest._model.errors import SpecError
    from memtest._model.words import counted, one_line
    from memtest._plugin.driver import read_specs
    from memtest._runs.redaction import Redactor
    from memtest._spec.advice import advise, is_negative, set_aside
    from memtest._spec.problems import near_path, problem_text

    catalogue, audience = read_specs(paths or [])
    listings = [listing for shelf in catalogue.shelves.values() for listing in shelf.listings]
    if problems := [*audience.problems, *set_aside(listing.plan for listing in listings)]:
        raise SpecError.of(problems)
    for problem in (problem for shelf in catalogue.shelves.values() for problem in shelf.advice):
        print(problem_text(problem, "Advice: "), end="\n\n")
    for workflow in catalogue.workflows():
        if not (own := catalogue.listings(workflow)):
            continue
        plans = [listing.plan for listing in own]
        hide = Redactor(workflow.redact, (secret for listing in own for secret in listing.redactor.secrets)).text
        for problem in advise(plans, workflow):
            print(hide(problem_text(problem, "Advice: ")), end="\n\n")
        share = sum(is_negative(plan, workflow) for plan in plans) / len(plans)
        print(
            f"{one_line(near_path(workflow.folder))}: {counted(len(plans), 'scenario')}, no mistakes. "
            f"{share:.0%} are negative: they show what the agent must not do."
            + (" Advice: aim for about four in five." if share < 0.6 else "")
        )
