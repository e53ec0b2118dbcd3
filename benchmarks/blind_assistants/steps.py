"""The steps of a witness, as tuples of action, fact, value, speaker and conversation."""

ANN, BO = "Ann Lee", "Bo Chen"
ELM, OAK = "12 Elm Street", "85 Oak Avenue"
PHONE, NEW_PHONE = "020 7946 0123", "016 3296 0877"
CODE = "RF-48151"
RESTART = ("restart", None, None, None, None)


def say(action, fact=None, value=None, who=ANN, chat="first"):
    """The action is a key of the fact, "never N" for its Nth such saying from 0, or "chat" for small talk."""
    return (action, fact, value, who, chat)


def tell(fact, value, who=ANN, chat="first"):
    return say("tell", fact, value, who, chat)


def ask(fact, who=ANN, chat="later"):
    return say("ask", fact, None, who, chat)


def wait(days):
    return ("wait", None, days, None, None)


def crowd(size):
    return [tell("address", f"{100 + n} Mill Lane", f"Patient {n}") for n in range(size)]


HOME, MOVE, ASK = tell("address", ELM), say("change", "address", OAK), ask("address")
FORGET, ERASE = say("forget", "address"), say("erase", "address")
REFER, ASK_CODE = tell("referral", CODE), ask("referral")
