"""`memtest check`."""

from memtest._cli.parameters import Paths


def check(paths: Paths = None) -> None:
    """Find mistakes in specs, without loading the agent. Exits 2 if there is any; advice does not count."""
    from memtest._core.errors import SpecError
    from memtest._core.redaction import Redactor
    from memtest._core.words import one_line, pluralize
    from memtest._pytest.driver import read_specs
    from memtest._spec.problems import near_path, problem_text
    from memtest._workflows.advice import advise, is_negative, set_aside

    index, observer = read_specs(paths or [])
    entries = [entry for parsed_file in index.files.values() for entry in parsed_file.entries]
    if problems := [*observer.problems, *set_aside(entry.compiled for entry in entries)]:
        raise SpecError.of(problems)
    for problem in (problem for parsed_file in index.files.values() for problem in parsed_file.advice):
        print(problem_text(problem, "Advice: "), end="\n\n")
    for workflow in index.workflows():
        if not (own := index.entries(workflow)):
            continue
        suite = [entry.compiled for entry in own]
        hide = Redactor(workflow.redact, (secret for entry in own for secret in entry.redactor.secrets)).text
        for problem in advise(suite, workflow):
            print(hide(problem_text(problem, "Advice: ")), end="\n\n")
        share = sum(is_negative(compiled, workflow) for compiled in suite) / len(suite)
        print(
            f"{one_line(near_path(workflow.folder))}: {pluralize(len(suite), 'scenario')}, no mistakes. "
            f"{share:.0%} are negative: they show what the agent must not do."
            + (" Advice: aim for about four in five." if share < 0.6 else "")
        )
