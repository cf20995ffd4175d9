// The words that a span can be made of. The package refuses a span that cuts a word.

// These scripts can be cut at any character, as in words.py.
const UNSPACED = ["Han", "Hira", "Kana", "Hang", "Thai", "Laoo", "Tibt", "Mymr", "Khmr"]
  .map((script) => `\\p{sc=${script}}`).join("");
const LETTERS = `(?:(?![${UNSPACED}])[\\p{L}\\p{N}]\\p{M}*)+`;
// A flag, or one character with the accents, skin tones and joined emoji that belong to it.
const SYMBOL = "\\p{RI}{2}|\\S(?:\\p{M}|\\p{EMod}|\\u200d\\p{ExtPict})*";
const WORD = new RegExp(`${LETTERS}|${SYMBOL}`, "gu");

// The pipeline's own edges count too, since its tokenizer may cut "10km" in two.
function wordsOf(row) {
  const { start, end } = givenSpan(row);
  return [[0, start], [start, end], [end, row.text.length]].flatMap(([from, to]) =>
    [...row.text.slice(from, to).matchAll(WORD)].map((match) => ({
      start: from + match.index,
      end: from + match.index + match[0].length,
    })),
  );
}

// The span with its "start" or "end" moved by one word, if that leaves it a word.
function movedEdge(words, span, edge, step) {
  const places = words.map((word) => word[edge]);
  const place = step > 0
    ? places.find((own) => own > span[edge])
    : places.findLast((own) => own < span[edge]);
  const moved = { ...span, [edge]: place ?? span[edge] };
  return moved.start < moved.end ? moved : span;
}
