/** Makes elements. A string is always text, and never markup. */

export type Child = Node | string | false | null | undefined;

type Tags = HTMLElementTagNameMap;
/** `key` names a control, so that it keeps the focus when it is drawn again. */
type Properties<Tag extends keyof Tags> = Partial<Omit<Tags[Tag], "style">> & { key?: string };

export function el<Tag extends keyof Tags>(
  tag: Tag,
  { key, ...properties }: Properties<Tag> = {},
  ...children: Child[]
): Tags[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  if (key !== undefined) element.dataset.key = key;
  element.append(...present(children));
  return element;
}

const present = (children: Child[]) => children.filter((child): child is Node | string => !!child);

export function byId<Element extends HTMLElement>(id: string): Element {
  return document.getElementById(id) as Element;
}

/** Replace what an element holds, and keep the keyboard's place and what was unfolded. */
export function fill(parent: HTMLElement, ...children: Child[]): void {
  const keyed = () => [...parent.querySelectorAll<HTMLElement>("[data-key]")];
  const focused = keyed().find((each) => each === document.activeElement)?.dataset.key;
  const open = keyed().filter((each) => each.hasAttribute("open"));
  parent.replaceChildren(...present(children));
  for (const each of keyed()) {
    if (open.some((old) => old.dataset.key === each.dataset.key)) each.setAttribute("open", "");
    if (each.dataset.key === focused) each.focus({ preventScroll: true });
  }
}

export const button = (label: Child, onclick: () => void, more: Properties<"button"> = {}) =>
  el("button", { type: "button", onclick, ...more }, label);

export const labelled = (label: string, control: HTMLElement) =>
  el("label", { className: "field" }, el("span", {}, label), control);

export function select(
  options: [value: string, label: string][],
  value: string,
  onChange: (value: string) => void,
  key: string,
): HTMLSelectElement {
  const shown = options.some(([each]) => each === value) ? options : [...options, [value, value]];
  const element = el("select", { key, onchange: () => onChange(element.value) });
  element.append(...shown.map(([each, label]) => new Option(label, each, false, each === value)));
  return element;
}

/** A field for code, which grows with its text. */
export function textarea(value: string, more: Properties<"textarea"> = {}): HTMLTextAreaElement {
  const element = el("textarea", { value, spellcheck: false, autocapitalize: "off", ...more });
  const grow = () => (element.rows = Math.min(element.value.split("\n").length, 12));
  element.addEventListener("input", grow);
  grow();
  return element;
}

/** A sentence, with what it has in backticks as code. */
export const prose = (text: string): Child[] =>
  text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? el("code", {}, part) : part));

export const counted = (count: number, word: string) => `${count} ${word}${count === 1 ? "" : "s"}`;

/** Say something at the top of the page. */
export function notify(tone: "info" | "bad", ...message: Child[]): void {
  const close = button("Close", clearNotice, { className: "quiet" });
  const notice = el("div", { className: `notice ${tone}` }, el("div", {}, ...message), close);
  fill(byId("notice"), notice);
}

export const clearNotice = () => fill(byId("notice"));
