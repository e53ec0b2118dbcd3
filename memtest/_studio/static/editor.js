// CodeMirror, set up for feature files.
import { completion } from "./completion.js";
import { tables } from "./tables.js";
import {
  Decoration, EditorState, EditorView, MatchDecorator, StreamLanguage, ViewPlugin, classHighlighter, defaultKeymap,
  drawSelection, gherkin, highlightActiveLine, history, historyKeymap, keymap, lineNumbers, lintGutter, lintKeymap,
  searchKeymap, setDiagnostics, syntaxHighlighting,
} from "./vendor/libraries.js";

const markerFinder = new MatchDecorator({
  regexp: /\((?:redacted|held out) [0-9a-f]{6}\)/g,
  decoration: Decoration.mark({ class: "hidden-part", attributes: { title: "Hidden here, and kept as it is when you save" } }),
});
// The cursor steps over a marker, so that it is not changed by accident.
const markers = ViewPlugin.define(
  (view) => ({
    found: markerFinder.createDeco(view),
    update(update) {
      this.found = markerFinder.updateDeco(update, this.found);
    },
  }),
  {
    decorations: (plugin) => plugin.found,
    provide: (plugin) => EditorView.atomicRanges.of((view) => view.plugin(plugin)?.found ?? Decoration.none),
  },
);

export function createEditor({ parent, text, label, vocabulary, onChange }) {
  const extensions = [
    lineNumbers(), lintGutter(), history(), drawSelection(), highlightActiveLine(),
    StreamLanguage.define(gherkin), syntaxHighlighting(classHighlighter), markers, tables, completion(vocabulary),
    keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    EditorView.updateListener.of((update) => update.docChanged && onChange()),
  ];
  return new EditorView({ parent, state: EditorState.create({ doc: text, extensions }) });
}

export function replaceText(view, text) {
  const anchor = Math.min(view.state.selection.main.head, text.length);
  view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text }, selection: { anchor } });
}

export function goToLine(view, number) {
  const line = view.state.doc.line(Math.min(number, view.state.doc.lines));
  view.dispatch({ selection: { anchor: line.to }, effects: EditorView.scrollIntoView(line.from, { y: "center" }) });
  view.focus();
}

// Underlines them, and returns each with `mend` if it has a fix. They must be about the editor's present text.
export function showRemarks(view, remarks) {
  const { doc } = view.state;
  const placed = remarks.map((remark) => {
    const line = doc.line(Math.min(remark.line, doc.lines));
    const start = remark.at ? line.text.toLowerCase().indexOf(remark.at.toLowerCase()) : -1;
    const from = line.from + (start < 0 ? line.text.length - line.text.trimStart().length : start);
    function mend() {
      const now = view.state.doc.line(Math.min(line.number, view.state.doc.lines));
      if (now.text === line.text) view.dispatch({ changes: { from: now.from, to: now.to, insert: remark.mended }, userEvent: "input" });
      goToLine(view, now.number);
    }
    return { ...remark, from, to: start < 0 ? line.to : from + remark.at.length, mend: remark.mended ? mend : null };
  });
  const diagnostics = placed.map(({ from, to, advice, cause, fix, mend }) => ({
    from, to,
    severity: advice ? "info" : "error",
    message: `${cause} ${fix}`.trim(),
    actions: mend ? [{ name: "Fix it", apply: mend }] : [],
  }));
  view.dispatch(setDiagnostics(view.state, diagnostics));
  return placed;
}
