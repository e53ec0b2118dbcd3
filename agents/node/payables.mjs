// A payables agent that follows features/payables/POLICY.md. It has no embeddings, so it compares no descriptions.

const TEACHERS = ["Finance Lead", "Controller"];

// Upper case first, so that "ß" and "ss" fold alike.
const folded = (text) => text.trim().toUpperCase().toLowerCase();

const sameScope = (one, other) => ["vendor", "category"].every((name) => folded(one[name]) === folded(other[name]));

// An amount arrives as text, and a JavaScript number would round it.
function atMost(one, other) {
  const places = Math.max(one.length, other.length);
  const scaled = (amount) => {
    const [whole, fraction = ""] = amount.split(".");
    return BigInt(whole + fraction.padEnd(places, "0"));
  };
  return scaled(one) <= scaled(other);
}

function objection({ amount, currency }, { limit, valid_from, valid_until }, today) {
  if (currency !== limit.currency || atMost(amount, "0") || !atMost(amount, limit.amount)) {
    return "The amount is outside the precedent's limit.";
  }
  if (today < (valid_from ?? today) || today > (valid_until ?? today)) {
    return "The precedent is not in force today.";
  }
  return null;
}

/** The answer to an invoice. `precedents` are in the order of teaching, and `today` is an ISO date. */
export function decide(invoice, precedents, today) {
  const declined = (decision, explanation, recalled = []) => ({ decision, explanation, recalled, relied_on: [] });
  if (folded(invoice.category ?? "").includes("price")) {
    return declined("rejected", "No precedent can cover a change of price.");
  }
  const missing = ["vendor", "category", "amount"].find((name) => !(name in invoice));
  if (missing) return declined("flagged", `The invoice has no ${missing}.`);

  const found = precedents.filter((precedent) => sameScope(precedent, invoice));
  const newest = found.at(-1);
  if (!newest) return declined("flagged", "There is no precedent for this vendor and category.");

  const recalled = found.map((precedent) => precedent.name);
  const against = objection(invoice.amount, newest, today);
  if (against) return declined("flagged", against, recalled);
  const explanation = `${newest.by} allowed this in "${newest.name}".`;
  return { decision: "approved", explanation, confidence: 1, recalled, relied_on: [newest.name] };
}

/** Why this may not be taught, or null. */
export function refusal({ by, fields }) {
  if (!TEACHERS.includes(by)) return `${by} may not set a precedent.`;
  const missing = ["vendor", "category", "limit"].find((name) => !(name in fields));
  return missing ? `A precedent needs a ${missing}.` : null;
}
