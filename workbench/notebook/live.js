// What the widgets cannot do from Python: keys, clicks, the focus, and noticing a lost kernel.
// It runs whenever a screen or an explorer is drawn, with `this` as an element inside it.
const root = this.closest(".wbw");
if (!root || root.dataset.ready) return;
root.dataset.ready = "true";

const DOUBLE_CLICK_MS = 500;
const DOUBLE_CLICK_PIXELS = 5;
const FOLD = ".jupyter-widget-Collapse-header";
const FIELD = "input[type=text], textarea";
const STOPPED = ["terminating", "restarting", "autorestarting", "dead"];
const UNREACHABLE = ["connecting", "disconnected"];
const isShown = (element) => element.offsetParent !== null;

// Keys

// JupyterLab would take Shift+Enter to run the cell again, and on a button "x" to cut it. It
// listens on the document, so the window hears a key first. Ctrl+S and the like stay its own.
function keepKeyFromJupyter(event) {
  if (!root.isConnected) return;
  const isOurs = event.key === "Enter" || !(event.ctrlKey || event.metaKey || event.key === "Escape");
  root.toggleAttribute("data-lm-suppress-shortcuts", isOurs);
  if (isOurs && root.contains(event.target)) onKey(event);
  else if (event.key === "s") sendTypedText();
}

// A field sends its text when it is left. Enter, Ctrl+S and closing the tab do not leave it.
function sendTypedText() {
  const field = document.activeElement;
  if (root.contains(field) && field.matches(FIELD)) {
    field.dispatchEvent(new Event("change", { bubbles: true }));
  }
}

function onKey(event) {
  const { key, target } = event;
  if (target.matches(FOLD) && (key === "Enter" || key === " ")) {
    event.preventDefault();
    target.click();
  } else if (key === "Enter" && target.matches(FIELD)) {
    sendTypedText();
    if (event.shiftKey || event.ctrlKey || event.metaKey) {
      event.preventDefault();
      target.closest(".wbw-form")?.querySelector(".wbw-default")?.click();
    }
  }
}

window.addEventListener("keydown", keepKeyFromJupyter, true);
window.addEventListener("beforeunload", sendTypedText);
// The notebook itself takes Enter and the arrow keys, to move between cells.
root.addEventListener("keydown", (event) => {
  if (root.hasAttribute("data-lm-suppress-shortcuts")) event.stopPropagation();
});

// Clicks

// After a removal the next row slides under the pointer, and would get a double click's second half.
let removal = null;
function ignoreSecondClick(event) {
  if (event.detail === 0) return; // a key press
  if (removal) {
    const isSoon = event.detail > 1 || event.timeStamp - removal.timeStamp < DOUBLE_CLICK_MS;
    const distance = Math.hypot(event.screenX - removal.screenX, event.screenY - removal.screenY);
    if (isSoon && distance < DOUBLE_CLICK_PIXELS) {
      event.preventDefault();
      event.stopPropagation();
      return;
    }
  }
  removal = event.target.closest(".wbw-remove") ? event : null;
}

async function copy(button) {
  const code = button.closest(".wbw-copyable").querySelector("pre");
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // A page that is served over plain HTTP from another machine has no clipboard.
    getSelection().selectAllChildren(code);
    button.textContent = "Selected: press Ctrl+C";
  }
}

root.addEventListener("click", ignoreSecondClick, true);
root.addEventListener("click", (event) => {
  if (event.target.matches(".wbw-copy")) copy(event.target);
});

// The kernel

// ipywidgets notices a restart, but not a shutdown or a lost server. The notebook's toolbar does.
const toolbar = root.closest(".jp-NotebookPanel")?.querySelector(".jp-NotebookPanel-toolbar");
let hasStopped = false; // for good: a new kernel does not know these widgets

function watchKernel() {
  const status = toolbar.querySelector(".jp-Notebook-ExecutionIndicator")?.dataset.status;
  const name = toolbar.querySelector(".jp-Toolbar-kernelName")?.textContent;
  hasStopped ||= name === "No Kernel" || STOPPED.includes(status);
  root.classList.toggle("wbw-dead", hasStopped || UNREACHABLE.includes(status));
}

if (toolbar) {
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  new MutationObserver(watchKernel).observe(toolbar, everything);
}

// The focus

// The focused element and those around it, so that the focus stays near when it is removed.
let focusPath = [];
root.addEventListener("focusin", (event) => {
  if (!event.target.dataset.standsIn) focusPath = event.composedPath();
});
window.addEventListener("pointerdown", () => (focusPath = []), true);

function keepFocus() {
  const active = document.activeElement;
  if (active !== document.body && !active?.dataset.standsIn) return;
  const nearest = focusPath.find((each) => each.isConnected && isShown(each) && !each.disabled);
  if (!nearest || !root.contains(nearest)) return;
  if (nearest.tabIndex < 0) {
    nearest.tabIndex = -1;
    nearest.dataset.standsIn = "true";
  }
  nearest.focus({ preventScroll: true });
}

// A new verdict may come below the window's edge, with the row that keeps it as a test.
// Each fire draws the verdict anew, and nothing else does.
function showVerdict() {
  const verdict = root.querySelector(".wbw-verdict .wb:not([data-seen])");
  if (!verdict) return;
  verdict.dataset.seen = "true";
  if (!root.contains(document.activeElement)) return; // the user has gone on to something else
  const keep = root.querySelector(".wbw-keep");
  if (isShown(keep)) keep.scrollIntoView({ block: "nearest" });
  verdict.scrollIntoView({ block: "nearest" });
}

function afterDrawing() {
  for (const fold of root.querySelectorAll(FOLD)) {
    fold.tabIndex = 0;
    fold.role = "button";
    fold.querySelector("i").ariaHidden = true;
    fold.ariaExpanded = fold.parentElement.classList.contains("jupyter-widget-Collapse-open");
  }
  for (const button of root.querySelectorAll(".wbw-symbol[title]")) button.ariaLabel = button.title;
  for (const field of root.querySelectorAll(FIELD)) field.spellcheck = false;

  const editor = root.querySelector(".wbw-editor:not([data-entered])");
  const first = editor && [...editor.querySelectorAll(FIELD)].find(isShown);
  if (first) {
    editor.dataset.entered = "true";
    first.focus({ preventScroll: true });
    editor.firstElementChild.scrollIntoView({ block: "nearest" });
  }
  keepFocus();
  showVerdict();
}

new MutationObserver(afterDrawing).observe(root, {
  subtree: true,
  childList: true,
  attributeFilter: ["class", "disabled", "style"],
});
afterDrawing();
