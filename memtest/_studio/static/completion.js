// Offering sentences, fields, names and tags as one types. The server says which there are.
import { autocompletion, snippetCompletion } from "./vendor/libraries.js";

const STEP = /^\s*(Given|When|Then|And|But|\*) +/;
const KEYWORDS = ["Given ", "When ", "Then ", "And ", "But ", "Scenario: ", "Scenario Outline: ", "Examples:", "Background:"];
const TAUGHT = /(?:teach(?:es)?(?: the agent)?|remembers?|precedent|conversation) "([^"\n]+)"|^\s*\w+ "([^"\n]+)"/gm;
const options = (labels) => [...new Set(labels)].map((label) => ({ label }));

// Whether the step on this line follows a Then. Null if nothing above says.
function isCheck(doc, number) {
  for (; number > 0; number--) {
    const keyword = doc.line(number).text.match(/^\s*(Given|When|Then|Scenario|Background)/)?.[1];
    if (keyword) return ["Scenario", "Background"].includes(keyword) ? null : keyword === "Then";
  }
  return null;
}

// Tab moves from one part that must be filled in to the next.
function sentenceOption({ text, about, table }) {
  const plain = (part) => part.replace(/[{}]/g, "\\$&");
  const template = plain(text).replace(/‹([^›]*)›/g, "${$1}").replace(/"([^"${}\\]+)"/g, '"${$1}"');
  return snippetCompletion([template, ...table.map((row) => `\t${plain(row)}`)].join("\n"), { label: text, info: about });
}

function sentences(context, words, line, before) {
  const step = before.match(STEP);
  if (!step || context.pos < line.to) return null;
  const check = isCheck(context.state.doc, line.number);
  const fitting = words.sentences.filter((each) => each.checks === null || check === null || each.checks === check);
  // CodeMirror's own matching takes any scattered letters, which every long sentence has.
  const typed = before.slice(step[0].length).toLowerCase();
  const matching = fitting.filter(({ text }) => typed.split(" ").every((word) => text.toLowerCase().includes(word)) && text.toLowerCase() !== typed);
  const starts = ({ text }) => Number(text.toLowerCase().startsWith(typed));
  matching.sort((one, other) => starts(other) - starts(one));
  return { from: line.from + step[0].length, options: matching.map(sentenceOption), filter: false };
}

function parts(context, words, line, before) {
  const from = (found) => context.pos - found[1].length;
  let found;
  if ((found = before.match(/^\s*(?:@\S+\s+)*(@\S*)$/))) return { from: from(found), options: options(words.tags) };
  if ((found = before.match(/^\s*([A-Za-z]+)$/))) return { from: from(found), options: options(KEYWORDS) };
  if ((found = before.match(/^\s*\|(?:.*\|)? *([^|]*)$/))) {
    const wanted = context.explicit || found[1].trim();
    return wanted ? { from: from(found), options: options([...words.fields, ...words.names]) } : null;
  }
  if (!STEP.test(before)) return null;
  if (before.split('"').length % 2 === 0) {
    const named = [...context.state.doc.toString().matchAll(TAUGHT)].map((each) => each[1] ?? each[2]);
    const close = line.text.slice(before.length).includes('"') ? "" : '"';
    const offered = options([...named, ...words.names]).map(({ label }) => ({ label, apply: label + close }));
    return { from: from(before.match(/"([^"]*)$/)), options: offered };
  }
  found = before.match(/(?: with| and| no|corrects the|^\s*\w+ the) (\p{L}*)$/u);
  return found && { from: from(found), options: options(words.fields) };
}

// `vocabulary` gives a promise of the server's words, or of null.
export function completion(vocabulary) {
  const source = (offer) => async (context) => {
    const words = await vocabulary();
    const line = context.state.doc.lineAt(context.pos);
    return words && offer(context, words, line, line.text.slice(0, context.pos - line.from));
  };
  return autocompletion({ override: [source(parts), source(sentences)], icons: false });
}
