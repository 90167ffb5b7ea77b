/** The editor: CodeMirror, with the findings on their lines. */

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { bracketMatching, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { javascript } from "@codemirror/legacy-modes/mode/javascript";
import { python } from "@codemirror/legacy-modes/mode/python";
import { shell } from "@codemirror/legacy-modes/mode/shell";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { type Diagnostic, lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension } from "@codemirror/state";
import {
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
} from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

import type { Finding } from "./protocol";

function languageOf(name: string, text: string): Extension {
  if (/\.jsonc?$/.test(name)) return json();
  if (name.endsWith(".toml")) return StreamLanguage.define(toml);
  if (/\.(py|rules)$/.test(name) || /^#!.*python/.test(text)) return StreamLanguage.define(python);
  if (/\.[cm]?[jt]s$/.test(name)) return StreamLanguage.define(javascript);
  if (/\.(ba)?sh$/.test(name) || text.startsWith("#!")) return StreamLanguage.define(shell);
  return [];
}

export class Editor {
  readonly #view: EditorView;
  readonly #onEdit: (text: string) => void;
  /** Each file keeps its cursor and its undo history. */
  readonly #states = new Map<string, EditorState>();
  #name = "";

  constructor(parent: HTMLElement, onEdit: (text: string) => void) {
    this.#view = new EditorView({ parent });
    this.#onEdit = onEdit;
  }

  forget(): void {
    this.#states.clear();
    this.#name = "";
  }

  show(name: string, text: string): void {
    if (name !== this.#name) {
      if (this.#name) this.#states.set(this.#name, this.#view.state);
      this.#name = name;
      this.#view.setState(this.#states.get(name) ?? this.#newState(name, text));
    }
    const { doc } = this.#view.state;
    if (doc.toString() !== text) {
      this.#view.dispatch({ changes: { from: 0, to: doc.length, insert: text } });
    }
  }

  #newState(name: string, text: string): EditorState {
    const extensions = [
      // A file's Windows line endings can be its fault, so they stay and show. A paste has none.
      EditorState.lineSeparator.of("\n"),
      EditorView.clipboardInputFilter.of((pasted) => pasted.replaceAll("\r\n", "\n")),
      highlightSpecialChars(),
      lineNumbers(),
      lintGutter(),
      history(),
      bracketMatching(),
      placeholder("Paste or type here, or drop files on the page."),
      syntaxHighlighting(classHighlighter),
      languageOf(name, text),
      // Tab is left to the browser, so that the keyboard can leave. Ctrl+Enter fires.
      keymap.of([{ key: "Mod-Enter", run: () => true }, ...defaultKeymap]),
      keymap.of([...historyKeymap, ...lintKeymap]),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": `The text of ${name}` }),
      EditorView.domEventHandlers({ drop: (event) => !!event.dataTransfer?.files.length }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged) this.#onEdit(update.state.doc.toString());
      }),
    ];
    return EditorState.create({ doc: text, extensions });
  }

  mark(findings: Finding[], apply: (finding: Finding) => void): void {
    const own = findings.filter((finding) => finding.file === this.#name);
    const diagnostics = own.map((finding): Diagnostic => {
      const line = this.#line(finding.line);
      return {
        from: line.to - line.text.trimStart().length,
        to: line.to,
        severity: finding.severity === "note" ? "info" : finding.severity,
        source: finding.code,
        message: finding.message,
        actions: finding.edit ? [{ name: "Apply the fix", apply: () => apply(finding) }] : [],
      };
    });
    this.#view.dispatch(setDiagnostics(this.#view.state, diagnostics));
  }

  goTo(line: number | null): void {
    this.#view.dispatch({ selection: { anchor: this.#line(line).to }, scrollIntoView: true });
    this.#view.focus();
  }

  #line(number: number | null) {
    const { doc } = this.#view.state;
    return doc.line(Math.min(number || 1, doc.lines));
  }
}
