// Search in the catalogue's text, whatever the case, accents, punctuation and order of the words.
"use strict";

// Letters that Unicode does not take apart into a plain one and an accent.
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th", ς: "σ" };
const SPECIAL_LETTER = new RegExp(`[${Object.keys(PLAIN_LETTERS).join("")}]`, "g");
const APOSTROPHE = /['`´‘’ʻʼ]/g;

// A full stop between digits divides nothing, so that an accession number is one word.
function wordsOf(text, apostrophe = "") {
  const bare = text.replace(APOSTROPHE, apostrophe).normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "");
  return (
    bare.replace(SPECIAL_LETTER, (letter) => PLAIN_LETTERS[letter]).match(/(?:[\p{L}\p{N}]|(?<=\d)\.(?=\d))+/gu) ?? []
  );
}

// Each cell stands between bars, and each word between spaces. O'Keeffe is there as one word, and as two.
function searchable(cell) {
  const spellings = cell.search(APOSTROPHE) < 0 ? [""] : ["", " "];
  return spellings.map((apostrophe) => `| ${wordsOf(cell, apostrophe).join(" ")} |`).join("");
}

const searchableWorks = memo(() => {
  const columns = data.columns.map(({ names, codes }) => ({ names: names.map(searchable), codes }));
  return data.files.map((file, work) => {
    const painter = labelOf(columnNamed("artist"), work) ? undefined : data.painters[work];
    const own = [file, painter].filter(Boolean).map(searchable);
    return own.join("") + columns.map((column) => labelOf(column, work) ?? "").join("");
  });
});

// The items whose searchable text has every word of the query: a whole cell first, then whole words, then words that
// begin so. Those that have the letters only inside a word are `partial`, unless there is nothing better.
function search(query, items, textOf = (work) => searchableWorks()[work]) {
  const words = wordsOf(query ?? "");
  if (!words.length) return { found: items, partial: [] };
  const tests = [
    (text) => text.includes(`| ${words.join(" ")} |`),
    (text) => words.every((word) => text.includes(` ${word} `)),
    (text) => words.every((word) => text.includes(` ${word}`)),
    () => true,
  ];
  const [ranks, patterns] = [tests.map(() => []), words.map(acrossSpaces)];
  for (const item of items) {
    const text = textOf(item);
    if (patterns.every((pattern) => pattern.test(text))) ranks[tests.findIndex((test) => test(text))].push(item);
  }
  const partial = ranks.pop();
  return ranks.some((rank) => rank.length) ? { found: ranks.flat(), partial } : { found: partial, partial: [] };
}

// So that "Vandyck" finds "Van Dyck". A word holds only letters, digits and full stops.
const acrossSpaces = (word) => new RegExp([...word].map((letter) => (letter === "." ? "\\." : letter)).join(" ?"));
