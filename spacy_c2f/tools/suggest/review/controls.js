// What the buttons and keys do. A key presses its button, so the two cannot differ.

function goTo(index, contradicted = []) {
  Object.assign(view, { at: index, draft: null, contradicted });
  draw();
  scrollTo(0, 0);
}

// The first unanswered row from `index` on, or else the closing screen.
function unansweredFrom(index) {
  while (index < rows.length && isAnswered(index)) index++;
  return index;
}

function answer(label) {
  byId("picker").close();
  const contradicted = record(view.at, { label });
  goTo(unansweredFrom(view.at + 1), contradicted);
}

function save() {
  downloadSheet();
  store(true);
  draw();
}

function setDraft(span, anchor = null) {
  view.draft = { span: { start: span.start, end: span.end }, anchor };
  draw();
}

function tapWord(word) {
  const { anchor } = view.draft;
  if (!anchor) return setDraft(word, word);
  setDraft({ start: Math.min(anchor.start, word.start), end: Math.max(anchor.end, word.end) });
}

function search(found) {
  view.found = found;
  drawPicker();
}

const ACTIONS = {
  "save": save,
  "save-at-end": save,
  "undo": () => goTo(undoLast()),
  "back": () => goTo(view.at - 1),
  "next": () => goTo(view.at + 1),
  "resume": () => goTo(unansweredFrom(0)),
  "edit": () => {
    setDraft(answerAt(view.at));
    document.querySelector(".inside")?.scrollIntoView({ block: "center" });
  },
  "keep-words": () => goTo(view.at, record(view.at, view.draft.span)),
  "cancel-words": () => goTo(view.at),
  "open-help": () => byId("help").showModal(),
  "close-help": () => byId("help").close(),
  "close-picker": () => byId("picker").close(),
  "open-picker": () => {
    byId("search").value = "";
    byId("picker").showModal();
    search(-1);
  },
};
const KEYS = {
  enter: "accept", n: "none", x: "not-entity", l: "open-picker", w: "edit", u: "undo", s: "save",
  arrowleft: "back", arrowright: "next", "?": "open-help",
};
const KEYS_WITH_CONTROL = { z: "undo", s: "save" };
const KEYS_FOR_WORDS = { enter: "keep-words", escape: "cancel-words" };
const STEPS = { arrowleft: -1, arrowright: 1, arrowup: -1, arrowdown: 1 };

document.addEventListener("click", (event) => {
  const target = event.target.closest("button, .word");
  if (!target) return;
  // After a click with the mouse, Enter must accept the guess and not press this button again.
  if (event.detail) target.blur();
  const { label, start, end } = target.dataset;
  if (label) answer(label);
  else if (start) tapWord({ start: Number(start), end: Number(end) });
  else ACTIONS[target.id]();
});

// The button that a key stands for on the present screen.
function buttonFor(key, hasControl) {
  if (byId("help").open) return key === "enter" && byId("close-help");
  if (byId("picker").open) return key === "enter" && byId("found").children[view.found];
  if (hasControl) return byId(KEYS_WITH_CONTROL[key]);
  if (view.draft) return byId(KEYS_FOR_WORDS[key]);
  return /^[1-9]$/.test(key) ? byId("others").children[key - 1] : byId(KEYS[key]);
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  // Someone who has reached a button with Tab presses it with Enter.
  const isOnButton = key === "enter" && event.target.matches("button");
  if (isOnButton || event.altKey || event.isComposing) return;
  const button = buttonFor(key, event.ctrlKey || event.metaKey);
  if (button && !button.closest("[hidden]")) {
    // A key that is held down must not answer rows that nobody has read.
    if (!event.repeat || key in STEPS) button.click();
  } else if (byId("picker").open && ["arrowup", "arrowdown"].includes(key)) {
    search(Math.max(view.found + STEPS[key], 0));
  } else if (view.draft && ["arrowleft", "arrowright"].includes(key)) {
    const edge = event.shiftKey ? "start" : "end";
    setDraft(movedEdge(wordsOf(rows[view.at]), view.draft.span, edge, STEPS[key]));
  } else {
    return;
  }
  event.preventDefault();
});

byId("search").addEventListener("input", (event) => search(event.target.value.trim() ? 0 : -1));

// The same page may be open in another tab, whose work this one must not overwrite.
addEventListener("storage", (event) => {
  if (event.key !== storageKey) return;
  load();
  draw();
});

addEventListener("beforeunload", (event) => {
  if (!isStored && !work.isSaved && work.changes.length) event.preventDefault();
});

for (const place of document.querySelectorAll(".saved-name")) place.textContent = data.savedName;
load();
tryStorage();
goTo(unansweredFrom(0));
if (!work.changes.length) byId("help").showModal();
