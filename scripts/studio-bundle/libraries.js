// All that the studio's page takes from other people's code.
export { h, render } from "preact";
export { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
export { default as htm } from "htm";
export { tsvParseRows } from "d3-dsv";
export { diff3Merge } from "node-diff3";
export { EditorState } from "@codemirror/state";
export {
  Decoration, EditorView, MatchDecorator, ViewPlugin, drawSelection, highlightActiveLine, keymap, lineNumbers,
} from "@codemirror/view";
export { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
export { StreamLanguage, syntaxHighlighting } from "@codemirror/language";
export { autocompletion, snippetCompletion } from "@codemirror/autocomplete";
export { lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
export { searchKeymap } from "@codemirror/search";
export { gherkin } from "@codemirror/legacy-modes/mode/gherkin";
export { classHighlighter } from "@lezer/highlight";
