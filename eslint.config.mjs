// The front end's scripts share one scope, so each may use what another declares at its top level.
import { readFileSync, readdirSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";

const besideEslint = createRequire(realpathSync(process.argv[1])); // npx installs outside the project
const folder = new URL("scmfa/web/static/", import.meta.url);
const scripts = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".js"));
const source = scripts.map((name) => readFileSync(new URL(name, folder), "utf8")).join("\n");

const shared = { REPORT: "readonly" };
for (const [, keyword, names] of source.matchAll(/^(const|let|class|(?:async )?function) (\w+|\[[\w, ]+\])/gm)) {
  for (const name of names.match(/\w+/g)) {
    if (Object.hasOwn(shared, name)) throw new Error(`${name} is declared in two scripts.`);
    if (source.match(new RegExp(`\\b${name}\\b`, "g")).length < 2) throw new Error(`${name} is never used.`);
    shared[name] = keyword === "let" ? "writable" : "readonly";
  }
}

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc"];

export default [
  {
    files: ["scmfa/web/static/**/*.js"],
    languageOptions: { sourceType: "script", globals: { ...besideEslint("globals").browser, ...shared } },
    rules: {
      ...besideEslint("@eslint/js").configs.recommended.rules,
      "no-redeclare": ["error", { builtinGlobals: false }],
      "no-unused-vars": ["error", { vars: "local" }],
      "no-restricted-properties": ["error", ...markup.map((property) => ({ property, message: "Text stays text." }))],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-var": "error",
      eqeqeq: "error",
      strict: ["error", "global"],
    },
  },
];
