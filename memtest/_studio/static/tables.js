// Gherkin's tables in the editor: keeping their columns in line, and making rows of what is pasted from a sheet.
import { EditorView, ViewPlugin, tsvParseRows } from "./vendor/libraries.js";

const isRow = (text) => /^\s*\|/.test(text);
const indentOf = (text) => text.match(/^\s*/)[0];
const GHERKIN = /^\s*(\||@|#|(Feature|Scenario|Scenario Outline|Background|Examples):|(Given|When|Then|And|But) )/m;
const WIDE = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}]/gu;
const width = (text) => [...text.replace(/\p{Mn}/gu, "")].length + (text.match(WIDE)?.length ?? 0);

// A row's cells, and whatever follows its last bar.
function cellsOf(text) {
  const body = text.trimStart().slice(1);
  const found = [...body.matchAll(/((?:\\.|[^|\\])*)\|/gy)];
  return { cells: found.map((cell) => cell[1].trim()), rest: body.slice(found.map((cell) => cell[0]).join("").length) };
}

// The lines of the table at a position. Within a block of text, bars are only text.
function tableAt(doc, position) {
  let { number: first, text } = doc.lineAt(position);
  if (!isRow(text)) return [];
  const fences = doc.sliceString(0, position).match(/^\s*("""|```)/gm) ?? [];
  if (fences.length % 2) return [];
  const belongs = (number) => isRow(doc.line(number).text) || /^\s*#/.test(doc.line(number).text);
  while (first > 1 && belongs(first - 1)) first--;
  const lines = [];
  for (let number = first; number <= doc.lines && belongs(number); number++) lines.push(doc.line(number));
  return lines.filter((line) => isRow(line.text));
}

function align(view, position) {
  const lines = tableAt(view.state.doc, position);
  const rows = lines.map((line) => cellsOf(line.text));
  const widths = [];
  for (const { cells } of rows) cells.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, width(cell))));
  const changes = [];
  lines.forEach((line, at) => {
    const padded = rows[at].cells.map((cell, column) => ` ${cell}${" ".repeat(widths[column] - width(cell))} |`);
    const insert = `${indentOf(lines[0].text)}|${padded.join("")}${rows[at].rest}`;
    if (insert !== line.text) changes.push({ from: line.from, to: line.to, insert });
  });
  if (changes.length) view.dispatch({ changes, userEvent: "align" });
}

// Only a table that was typed in is aligned, so the rest of a file keeps its layout. That is done when a row is
// closed with a bar, or else when the cursor leaves the table.
const aligner = ViewPlugin.define((view) => ({
  edited: null,
  update(update) {
    const { doc, selection } = update.state;
    if (this.edited !== null) this.edited = update.changes.mapPos(this.edited);
    const line = doc.lineAt(selection.main.head);
    const typed = update.transactions.some((each) => each.isUserEvent("input") || each.isUserEvent("delete"));
    const left = this.edited !== null && !(view.hasFocus && tableAt(doc, this.edited).some((row) => row.number === line.number));
    if (left) this.alignSoon();
    if (typed && isRow(line.text)) {
      this.edited = line.from;
      if (selection.main.head === line.to && line.text.endsWith("|") && update.changes.newLength > update.changes.length) this.alignSoon();
    }
  },
  // An editor cannot be changed while it is being updated.
  alignSoon() {
    const position = this.edited;
    this.edited = null;
    queueMicrotask(() => align(view, position));
  },
}));

export function finishTable(view) {
  const plugin = view.plugin(aligner);
  if (plugin.edited !== null) align(view, plugin.edited);
  plugin.edited = null;
}

function pasteRows(event, view) {
  const text = event.clipboardData.getData("text/plain");
  const column = text.trim().includes("\n") && /<table/i.test(event.clipboardData.getData("text/html"));
  if (!(column || (/\S\t|\t\S.*\t/.test(text) && !(/^\s/m.test(text) && GHERKIN.test(text))))) return false;
  const escape = (cell) => cell.trim().replace(/[\\|]/g, "\\$&").replace(/\r?\n/g, "\\n");
  const rows = tsvParseRows(text).filter((cells) => cells.some((cell) => cell.trim()));

  const { doc, selection } = view.state;
  const line = doc.lineAt(selection.main.from);
  const blank = !line.text.trim();
  const above = blank && line.number > 1 ? doc.line(line.number - 1).text : line.text;
  const indent = indentOf(above) + (isRow(above) ? "" : "  ");
  const table = rows.map((cells) => `${indent}| ${cells.map(escape).join(" | ")} |`).join("\n");
  // Rows go below the cursor's line, unless that is empty or whole lines are selected.
  const last = doc.lineAt(Math.max(selection.main.to - 1, selection.main.from));
  const replaces = blank || last.number > line.number;
  const change = replaces ? { from: line.from, to: last.to, insert: table } : { from: line.to, insert: `\n${table}` };
  const end = change.from + change.insert.length;
  view.dispatch({ changes: change, selection: { anchor: end }, userEvent: "input.paste", scrollIntoView: true });
  finishTable(view);
  return true;
}

export const tables = [aligner, EditorView.domEventHandlers({ paste: pasteRows })];
