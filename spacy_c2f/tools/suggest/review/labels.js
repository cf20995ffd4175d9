// Which labels to offer: on the digit keys, and for what the reviewer types.

const FIXED_ANSWERS = [data.noneOfThese, data.notAnEntity];

// As `spelling_key` in labels.py. The package refuses two spellings of one label.
function spellingKey(label) {
  return label.normalize("NFKC").toUpperCase()
    .replace(/^[ .,;:!?'"`‘’“”。、]+|[ .,;:!?'"`‘’“”。、]+$/g, "")
    .replace(/[\s\p{Cf}\p{Pc}\p{Pd}]/gu, "");
}

// A label that the reviewer added lasts while an answer has it, so undoing removes a misspelt one.
function addedLabels() {
  const known = new Set([...data.labels, ...FIXED_ANSWERS, null]);
  const used = new Set(Object.values(answers).map((answer) => answer.label));
  return [...used].filter((label) => !known.has(label));
}

// The closest runners-up come first, and the reviewer's own labels before the unlikely ones.
function digitLabels(row) {
  const isOther = (label) => label !== row.guess && label !== row.parent;
  const ranked = row.odds.map(([label]) => label).filter(isOther);
  const all = [...ranked.slice(0, 3), ...addedLabels(), ...ranked, ...data.labels.filter(isOther)];
  return [...new Set(all)].slice(0, 9);
}

// The labels that contain what was typed, the closest first, and then that text if it is new.
function findLabels(typed) {
  // The reader of sheets takes a bare "none" for "none of these".
  const key = spellingKey(spellingKey(typed) === "NONE" ? data.noneOfThese : typed);
  const place = (label) => (spellingKey(label) === key ? -1 : spellingKey(label).indexOf(key));
  const found = [...addedLabels(), ...data.labels, ...FIXED_ANSWERS]
    .filter((label) => spellingKey(label).includes(key))
    .sort((a, b) => place(a) - place(b))
    .map((label) => ({ label, isNew: false }));
  const isNew = key && !found.some(({ label }) => spellingKey(label) === key);
  return isNew ? [...found, { label: typed.trim().replace(/\s+/g, " "), isNew }] : found;
}
