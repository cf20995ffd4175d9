// The reviewer's work, kept in the browser as a list of changes. Undoing drops the last one.

const data = JSON.parse(document.getElementById("data").textContent);
const rows = data.rows;
const storageKey = `spacy_c2f review ${data.id}`;

// A change is {at, answers}: the row that was on screen, and the new answer of each row it affects.
let work = { changes: [], isSaved: false };
// By row, {label, start, end}. The label is null until the row is answered.
let answers = {};
let isStored = true;

// Python counts code points, and JavaScript counts UTF-16 units. The page works in the latter.
function givenSpan(row) {
  const start = [...row.text].slice(0, row.start).join("").length;
  return { start, end: start + row.entity.length };
}

const answerAt = (index) => answers[index] ?? { label: null, ...givenSpan(rows[index]) };
const isAnswered = (index) => Boolean(answers[index]?.label);
const countAnswered = () => Object.keys(answers).filter(isAnswered).length;

function replay() {
  answers = {};
  for (const change of work.changes) Object.assign(answers, change.answers);
}

function load() {
  try {
    work = JSON.parse(localStorage.getItem(storageKey)) ?? work;
  } catch {
    isStored = false;
  }
  replay();
}

// Finds out whether the browser will keep the work, before there is any to lose.
function tryStorage() {
  try {
    localStorage.setItem(`${storageKey} trial`, "1");
    localStorage.removeItem(`${storageKey} trial`);
  } catch {
    isStored = false;
  }
}

function store(isSaved) {
  work.isSaved = isSaved;
  try {
    localStorage.setItem(storageKey, JSON.stringify(work));
    isStored = true;
  } catch {
    isStored = false;
  }
}

// Change a row's label or span. The package refuses a sheet in which two entities overlap, so a
// row that this one contradicts loses its answer. Returns those rows.
function record(at, update) {
  const answer = { ...answerAt(at), ...update };
  const contradicted = Object.keys(answers).map(Number).filter(
    (other) => other !== at && contradict(rows[at], answer, rows[other], answers[other]),
  );
  const cleared = contradicted.map((other) => [other, { ...answers[other], label: null }]);
  work.changes.push({ at, answers: { ...Object.fromEntries(cleared), [at]: answer } });
  replay();
  store(false);
  return contradicted;
}

function contradict(rowA, a, rowB, b) {
  const [labelA, labelB] = [entityLabel(rowA, a), entityLabel(rowB, b)];
  const overlap = rowA.text === rowB.text && a.start < b.end && b.start < a.end;
  const agree = a.start === b.start && a.end === b.end && labelA === labelB;
  return labelA && labelB && overlap && !agree;
}

function entityLabel(row, { label }) {
  if (label === data.noneOfThese) return row.parent;
  return label === data.notAnEntity ? null : label;
}

// Returns the row of the change that was undone.
function undoLast() {
  const { at } = work.changes.pop();
  replay();
  store(false);
  return at;
}
