// Drawing the page. Only one row is drawn at a time, and all text goes in as text, never as markup.

const byId = (id) => document.getElementById(id);
const meanings = new Map(data.meanings);

const view = {
  at: 0, // the row on screen, or rows.length for the closing screen
  draft: null, // while the words are being changed: {span, anchor}, the first word tapped
  contradicted: [], // the rows that lost their answer to the last change
  found: 0, // the place of the label that Enter takes in the picker
};

function element(tag, ...content) {
  const made = document.createElement(tag);
  made.append(...content);
  return made;
}

function fillAnswer(button, { label, key, title = label, hint, odds }) {
  const words = element("span", element("bdi", title), hint ? element("small", hint) : "");
  const share = odds >= 0.005 ? element("small", `${Math.round(100 * odds)}%`) : "";
  button.replaceChildren(key ? element("kbd", key) : "", words, share);
  button.classList.add("answer");
  if (label) {
    button.dataset.label = label;
    button.setAttribute("aria-pressed", label === answerAt(view.at).label);
  }
  return button;
}

function draw() {
  const isEnd = view.at === rows.length;
  byId("question").hidden = isEnd;
  byId("end").hidden = !isEnd;
  byId("editing").hidden = !view.draft;
  byId("answering").hidden = byId("moves").hidden = Boolean(view.draft);
  byId("edit").disabled = Boolean(view.draft);
  byId("back").disabled = view.at === 0;
  byId("next").disabled = isEnd;
  drawProgress();
  drawLastChange();
  if (!isEnd) {
    drawSentence(rows[view.at], answerAt(view.at));
    drawAnswers(rows[view.at]);
  }
}

function drawProgress() {
  const done = countAnswered();
  const left = rows.length - done;
  Object.assign(byId("bar"), { max: rows.length, value: done });
  byId("count").textContent = `${done} of ${rows.length} answered`;
  byId("saved").textContent = work.isSaved ? "Saved to your downloads" : "Not in a saved file yet";
  byId("saved").hidden = !done;
  byId("ending").textContent = left ? `That is the end, with ${left} unanswered.` : "All done.";
  byId("resume").hidden = !left;
  byId("no-storage").hidden = isStored;
}

function drawLastChange() {
  const last = work.changes.at(-1);
  byId("undo").disabled = !last;
  byId("last").replaceChildren();
  if (last) {
    const { label, start, end } = answerAt(last.at);
    const words = element("bdi", rows[last.at].text.slice(start, end));
    byId("last").append(words, `: ${label ?? "words changed"}`);
  }
  const numbers = view.contradicted.map((index) => index + 1).join(" and ");
  byId("overlap").hidden = !numbers;
  byId("overlap").textContent = `These words overlap those of number ${numbers}, which needs a ` +
    "new answer. Give it the same words and label, or say that it is not an entity.";
}

function drawSentence(row, { label, start, end }) {
  const box = byId("sentence");
  byId("place").textContent = `Number ${view.at + 1}${label ? `. Your answer: ${label}` : ""}`;
  if (view.draft) {
    box.replaceChildren(...wordButtons(row, view.draft.span));
    return;
  }
  const mark = element("mark", row.text.slice(start, end));
  box.replaceChildren(row.text.slice(0, start), mark, row.text.slice(end));
  box.scrollTop = mark.offsetTop - box.clientHeight / 2;
}

function wordButtons(row, span) {
  return wordsOf(row).flatMap((word, index, words) => {
    const button = element("span", row.text.slice(word.start, word.end));
    button.className = word.start >= span.start && word.end <= span.end ? "word inside" : "word";
    Object.assign(button.dataset, word);
    return [row.text.slice(words[index - 1]?.end ?? 0, word.start), button];
  });
}

function drawAnswers(row) {
  const odds = new Map(row.odds);
  const meaning = meanings.get(row.parent);
  const broad = meaning ? `${row.parent} (${meaning})` : row.parent;
  const hint = row.guess === row.parent
    ? `The program's guess: no narrower label fits, so it stays ${broad}`
    : "The program's guess";
  fillAnswer(byId("accept"), { label: row.guess, key: "Enter", hint, odds: row.score });
  byId("others").replaceChildren(...digitLabels(row).map((label, index) =>
    fillAnswer(element("button"), { label, key: index + 1, odds: odds.get(label) }),
  ));
  fillAnswer(byId("none"), {
    label: data.noneOfThese,
    key: "N",
    title: "None of these",
    hint: row.parent ? `It stays ${row.parent}` : "It gets no label",
    odds: odds.get(row.parent),
  });
  byId("none").title = broad;
  fillAnswer(byId("not-entity"), {
    label: data.notAnEntity, key: "X", title: "Not an entity", hint: "No name or term",
  });
  fillAnswer(byId("open-picker"), { key: "L", title: "Another label", hint: "Find or add one" });
}

function drawPicker() {
  const buttons = findLabels(byId("search").value).map(({ label, isNew }) => {
    const hint = isNew ? "Add as a new label" : meanings.get(label);
    return fillAnswer(element("button"), { label, hint });
  });
  byId("found").replaceChildren(...buttons);
  view.found = Math.min(view.found, buttons.length - 1);
  buttons[view.found]?.classList.add("active");
  buttons[view.found]?.scrollIntoView({ block: "nearest" });
}
