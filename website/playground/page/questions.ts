/** Asks what a hook does that was not run, and keeps the answer as supposed. */

import { button, type Child, el, labelled, prose, textarea } from "./dom";
import type { Answer, Choice, Question, Row } from "./protocol";
import type { Store } from "./store";
import type { Supposed } from "./work";

const ANSWER_KEYS = ["ending", "code", "stdout", "stderr"] as const;

const INCOMPLETE = "Until you answer, the stages below leave out what was not run.";

const isSame = (a: Answer, b: Answer) => ANSWER_KEYS.every((key) => a[key] === b[key]);

export function questionCards(store: Store, row: Row): Child[] {
  // An answer for all of a hook's runs is shown once.
  const questions = row.questions.filter((each) => each.nth === 0 || each.supposed?.nth !== null);
  const open = questions.filter((question) => !question.supposed);

  function allSilent() {
    for (const question of open) {
      const silent = question.choices.find(saysNothing);
      if (silent) suppose(store, question, { step: row.key, nth: null }, silent);
    }
  }

  return [
    open.length > 1 &&
      el("p", {}, button("Suppose that none of these objects", allSilent, { key: "all silent" })),
    ...questions.map((question) => card(store, row, question)),
    open.length > 0 && el("p", { className: "caveat" }, INCOMPLETE),
  ];
}

const saysNothing = (choice: Choice) =>
  choice.stdout === '{"ok": true}' ||
  (choice.ending === "exit" && [0, 200].includes(choice.code) && !choice.stdout && !choice.stderr);

type Scope = Pick<Supposed, "step" | "nth">;

/** Put an answer in place of the one that the question has. With none, it is open again. */
function suppose(store: Store, question: Question, scope: Scope, answer?: Answer): void {
  const { event, action } = question;
  const isReplaced = (each: Supposed) =>
    each.event === event &&
    each.action === action &&
    [scope, question.supposed].some((old) => old?.step === each.step && old.nth === each.nth);
  const supposed = store.work.supposed.filter((each) => !isReplaced(each));
  if (answer) {
    const { ending, code, stdout, stderr } = answer;
    supposed.push({
      event,
      action,
      step: scope.step,
      nth: scope.nth,
      ending,
      code,
      stdout,
      stderr,
    });
  }
  store.edit({ supposed });
}

function card(store: Store, row: Row, question: Question): HTMLElement {
  const { supposed } = question;
  const id = `${question.event} ${question.action} ${question.nth}`;
  const thisRun = { step: row.key, nth: question.nth };
  const answer = (given?: Answer) => suppose(store, question, supposed ?? thisRun, given);

  function choices(title: string, offered: Choice[]): Child {
    const chips = offered.map((choice) => {
      const isChosen = !!supposed && isSame(choice, supposed);
      const chip = button(choice.label, () => answer(isChosen ? undefined : choice), {
        key: `${id} ${choice.label}`,
        ariaPressed: String(isChosen),
      });
      if (choice.line) chip.prepend(el("small", {}, choice.line), " ");
      return chip;
    });
    const group = { className: "choices", role: "group", ariaLabel: title };
    return chips.length > 0 && el("div", group, el("span", {}, title), el("div", {}, ...chips));
  }

  const always = el("input", { type: "checkbox", key: `${id} always` });
  always.checked = supposed?.step === null;
  always.onchange = () => {
    const scope = always.checked ? { step: null, nth: null } : thisRun;
    suppose(store, question, scope, supposed ?? undefined);
  };
  const name = el("code", {}, question.name);
  const when = question.nth ? ` on its run number ${question.nth + 1}` : "";
  const read = question.choices.filter((choice) => choice.line);
  const usual = question.choices.filter((choice) => !choice.line);

  return el(
    "div",
    { className: `question ${supposed ? "info" : "warn"}` },
    supposed
      ? el("h3", {}, "The answer of ", name, `${when} is supposed. Try another:`)
      : el("h3", {}, "What does ", name, ` do here${when}?`),
    !supposed && el("p", {}, ...prose(question.why), " Choose an answer, and see what it means."),
    choices("Read in its code", read),
    choices(read.length ? "Other answers" : "Usual answers", usual),
    el(
      "details",
      { key: `${id} own` },
      el(
        "summary",
        { key: `${id} summary` },
        supposed ? "See or edit it" : "Write your own answer",
      ),
      ownAnswer(question, id, answer),
    ),
    supposed && el("label", {}, always, " It does this on every call"),
  );
}

function ownAnswer(question: Question, id: string, answer: (given: Answer) => void): HTMLElement {
  const isCommand = question.job === "Command";
  const isRequest = question.job === "Request";
  const { supposed } = question;
  const code = el("input", { type: "number", min: "0", max: isRequest ? "599" : "255" });
  code.value = String(supposed?.code ?? (isRequest ? 200 : 0));
  const stdout = textarea(supposed?.stdout ?? "");
  const stderr = textarea(supposed?.stderr ?? "");
  const use = () =>
    code.reportValidity() &&
    answer({
      ending: "exit",
      code: Number(code.value),
      stdout: stdout.value,
      stderr: stderr.value,
    });
  return el(
    "div",
    { className: "fields" },
    (isCommand || isRequest) && labelled(isRequest ? "HTTP status" : "Exit code", code),
    labelled(isCommand ? "What it prints (stdout)" : "Its reply", stdout),
    isCommand && labelled("stderr", stderr),
    el("div", {}, button("Use this answer", use, { key: `${id} use` })),
  );
}
