"""The sentences that review an answer, in Python and over HTTP."""

import pytest
from services import reply, serving

from memtest import Money

LEARNER = """
HEARD = []

class Agent:
    def __init__(self):
        self.reset()

    def reset(self):
        self.right = None

    def ask(self, case):
        HEARD.append(case)
        if self.right is None:
            return {"decision": "flagged", "explanation": "New to me.", "relied_on": []}
        return {"decision": self.right.right["decision"], "explanation": "Told.", "relied_on": [self.right.name]}

    def feedback(self, feedback):
        HEARD.append(feedback)
        if feedback.by != "Finance Lead":
            raise memtest.Refused("not the lead")
        self.right = feedback

    def close(self):
        with open("heard.txt", "w", encoding="utf-8") as file:
            file.write("\\n".join(map(repr, HEARD)))
"""
CASE = {"vendor": "Acme", "amount": Money(10, "USD")}
ASK = "When the agent receives the usual invoice\n"


def spec(project, steps):
    given = "Given the usual invoice is:\n| vendor | Acme |\n| amount | $10 |\n"
    project.write("one.feature", f"Feature: F\nScenario: S\n{given}{steps}\n")


def review(project, step, then="flagged"):
    spec(project, f'{ASK}And {step}\n{ASK}Then the decision is "{then}"')
    return project.run()


def heard(project):
    return (project.folder / "heard.txt").read_text(encoding="utf-8").splitlines()


@pytest.fixture
def project(project):
    project.agent(LEARNER)
    return project


def test_a_correction_gives_the_case_the_answer_and_the_answer_as_it_should_be(project):
    review(project, '"Finance Lead" corrects the decision to approved with the note "3 times"', "approved").expect(0)
    answer = {"decision": "flagged", "explanation": "New to me."}
    right = answer | {"decision": "approved"}
    assert heard(project)[1] == (
        f"Feedback(name='Review 1', by='Finance Lead', case={CASE}, answer={answer}, right={right}, note='3 times')"
    )


def test_a_confirmation_repeats_the_answer(project):
    review(project, '"Finance Lead" confirms the answer').expect(0)
    answer = {"decision": "flagged", "explanation": "New to me."}
    assert f"answer={answer}, right={answer}, note=''" in heard(project)[1]


def test_an_agent_that_does_not_learn_fails(project):
    project.agent(LEARNER.replace("self.right = feedback", "pass"))
    review(project, '"Finance Lead" corrects the decision to "approved"', "approved").expect(1, "flagged")


def test_each_repeat_sends_the_case_again_and_has_a_name_of_its_own(project):
    step = '"Finance Lead" corrects the decision to "rejected" and the confidence to 0.5 3 times'
    spec(project, f'{ASK}And {step}\n{ASK}Then the agent relies on "Review 3"\nAnd the decision is "rejected"')
    project.run().expect(0)
    assert [line.startswith("Feedback") for line in heard(project)] == [False, True] * 3 + [False]
    assert "'confidence': Decimal('0.5')" in heard(project)[5]


def test_repeats_have_new_values_where_each_case_must(project):
    project.write("memtest.toml", (project.folder / "memtest.toml").read_text("utf-8") + '\nunique = ["note"]')
    steps = (
        'When the agent receives the usual invoice but with note "N1"\nAnd "Finance Lead" confirms the answer 3 times'
    )
    spec(project, f'{steps}\n{ASK}Then the decision is "flagged"')
    project.run().expect(0)
    assert len({line for line in heard(project) if line.startswith("{") and "N1" in line}) == 3


def test_a_counterfactual_leaves_one_review_out(project):
    step = '"Finance Lead" corrects the decision to "approved"'
    spec(project, f'{ASK}And {step}\n{ASK}Then without "Review 1" the decision would be "flagged"')
    project.run().expect(0)


@pytest.mark.parametrize(
    ("step", "code"),
    [
        ('"Intern" corrects the decision to "approved"', 0),
        ('"Controller" corrects the decision to "approved"', 1),
        ('"Controller" tries to correct the decision to "approved"', 0),
        ('"Controller" tries to confirm the answer', 0),
    ],
)
def test_a_refusal_fails_the_step_only_for_somebody_with_authority(project, step, code):
    review(project, step).expect(code, *["refused: not the lead"] * code)


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ('"A" corrects the decison to "approved"', 'Did you mean "decision"?'),
        ('"A" corrects the decision to "aproved"', "approved"),
        ('"A" corrects the decision to approved and the decision to flagged', "corrected twice"),
        ('"A" confirms the answer 0 times', "the least is 1"),
        ('"A" confirms the answer 2 times with the note "x" 3 times', "given twice"),
        ('"" confirms the answer', "is empty"),
    ],
)
def test_a_mistaken_review_is_refused_before_anything_runs(project, step, said):
    review(project, step).expect(2, said)


def test_a_review_needs_an_answer_before_it_and_a_new_question_after_it(project):
    spec(project, f'And "A" confirms the answer\n{ASK}Then the decision is "flagged"')
    project.memtest("check").expect(2, "nothing to review")
    spec(project, f'{ASK}And "A" confirms the answer\nThen the decision is "flagged"')
    project.memtest("check").expect(2, "old answer")


def test_an_agent_without_the_method_could_not_be_tested(project):
    project.agent("class Agent(Sound): ...")
    review(project, '"A" confirms the answer').expect(3, "feedback()")


def test_a_feedback_method_of_another_shape_is_wrong_only_where_it_is_needed(project):
    project.agent("class Agent(Sound):\n    def feedback(self, rating, comment): ...")
    project.scenario()
    project.run().expect(0)
    review(project, '"A" confirms the answer').expect(2, "def feedback(self, feedback)")


def test_a_redacted_value_in_a_review_stays_out_of_the_record(project):
    project.agent(LEARNER, redact=["vendor", "explanation"])
    spec(project, f'{ASK}And "A" corrects the explanation to "Hush"\n{ASK}Then the decision is "approved"')
    result, record = project.record()
    assert "Review 1" in str(record)
    assert [secret for secret in ("Hush", "Acme") if secret in f"{record}{result.out}"] == []


def test_over_http_it_is_a_post_that_may_be_refused(project):
    with serving(feedback=reply({"refused": "closed"})) as service:
        project.configure(agent=service.url)
        review(project, '"Controller" corrects the decision to "approved"').expect(1, "refused: closed")
    (sent,) = [request.body["feedback"] for request in service.requests if request.method == "feedback"]
    assert sent["case"] == {"vendor": "Acme", "amount": {"amount": "10", "currency": "USD"}}
    assert (sent["by"], sent["answer"]["decision"], sent["right"]["decision"]) == ("Controller", "flagged", "approved")
