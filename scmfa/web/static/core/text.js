// Numbers and names as a reader expects them.
"use strict";

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
// A model is never certain.
const chance = (share) => (share < 0.005 ? "<1%" : share >= 0.995 ? ">99%" : percent(share));
const joined = (parts, between = ", ") => parts.filter(Boolean).join(between);
const yearName = (year) => (year < 0 ? `${-year} BC` : `${year}`);
const yearsName = ([first, last]) => (first === last ? yearName(first) : `${yearName(first)}–${yearName(last)}`);

// Case and accents do not count, and digits count as numbers.
const alphabetical = new Intl.Collator("en", { numeric: true }).compare;
