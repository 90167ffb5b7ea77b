/** The list of examples, and of the reader's earlier work. */

import { catalog, findRuntime } from "./catalog";
import { button, byId, el, fill } from "./dom";
import { baseName } from "./files";
import { forgetSavedWork, savedWork, type Store } from "./store";

export function showExamples(store: Store): void {
  const dialog = byId<HTMLDialogElement>("examples");
  const entry = (title: string, detail: string, open: () => void) => {
    const choose = () => {
      dialog.close();
      open();
    };
    const element = button(el("b", {}, title), choose, { className: "entry" });
    element.append(el("span", { className: "soft" }, detail));
    return element;
  };
  const earlier = savedWork().filter(({ work }) => findRuntime(work.runtime));
  const forget = () => {
    forgetSavedWork();
    showExamples(store);
  };

  fill(
    byId("example-list"),
    ...catalog.examples.map(({ title, work }) =>
      entry(title, findRuntime(work.runtime)?.title ?? "", () => store.pick(work, "example")),
    ),
    el(
      "p",
      {},
      "Each recipe of the ",
      el("a", { href: "../cookbook/" }, "cookbook"),
      " opens here too.",
    ),
    earlier.length > 0 && el("h3", {}, "Your work, kept in this browser"),
    ...earlier.map(({ time, work }) =>
      entry(new Date(time).toLocaleString(), Object.keys(work.files).map(baseName).join(", "), () =>
        store.pick(work, "storage"),
      ),
    ),
    earlier.length > 0 && el("p", {}, button("Delete all of it", forget)),
  );
  if (!dialog.open) dialog.showModal();
}
