// Runs the grammar in VS Code's own tokenizer, with VS Code's grammar for C.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const files = { "source.cagen": "../syntaxes/sys.tmLanguage.json", "source.c": "../node_modules/tm-grammars/grammars/c.json" };
await oniguruma.loadWASM(readFileSync(new URL("../node_modules/vscode-oniguruma/release/onig.wasm", import.meta.url)));
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async (scope) => (scope in files ? JSON.parse(read(files[scope])) : null),
}).loadGrammar("source.cagen");

/** Each token's text and scopes, and the depth of the rules that are open at the end. */
function tokenize(text) {
  let state = textmate.INITIAL;
  const tokens = text.split("\n").flatMap((line) => {
    const result = grammar.tokenizeLine(line, state);
    state = result.ruleStack;
    return result.tokens.map((it) => ({ text: line.slice(it.startIndex, it.endIndex), scopes: it.scopes.join(" ") }));
  });
  return { tokens, depth: state.depth };
}

const scopesOf = (text, word) => tokenize(text).tokens.find((token) => token.text.trim() === word)?.scopes ?? "";
const withoutBlanks = (text) => text.replace(/\s/g, "");

for (const name of readdirSync(new URL("../../../examples", import.meta.url), { recursive: true })) {
  if (!name.endsWith(".sys")) continue;
  test(`${name}: its blocks are C and nothing else is, and each reactor is marked`, () => {
    const text = read(`../../../examples/${name}`);
    const { tokens, depth } = tokenize(text);
    const marked = (scope) => tokens.filter((token) => token.scopes.includes(scope)).map((token) => token.text);
    const blocks = [...text.matchAll(/\{=(.*?)=\}/gs)].map((match) => match[1]);
    assert.equal(withoutBlanks(marked("meta.embedded.block.c").join("")), withoutBlanks(blocks.join("")));
    assert.equal(depth, 1);
    for (const [, reactor] of text.matchAll(/^reactor (\w+)/gm)) assert.ok(marked("entity.name.type").includes(reactor));
  });
}

test("every keyword of the language has a pattern", () => {
  const patterns = tokenizerWords();
  for (const [, keyword] of read("../../../crates/syntax/src/sys.pest").matchAll(/^kw_(?!clock)(\w+)/gm)) assert.ok(patterns.has(keyword), keyword);
});

function tokenizerWords() {
  const patterns = JSON.parse(read(files["source.cagen"])).patterns.map((pattern) => pattern.match ?? "");
  return new Set(patterns.join(" ").replaceAll("\\b", " ").match(/\w+/g));
}

test("a keyword is one by its position", () => {
  assert.match(scopesOf("input speed : int", "input"), /storage/);
  assert.equal(scopesOf("input -> a.x", "input"), "source.cagen");
  assert.match(scopesOf("idle -> Run :: go ==> on", "Run"), /enummember/);
});

test("a float is one number, with the sign of its exponent", () => {
  for (const number of ["1.5e-3", "2E+8", "0.1f"]) assert.match(scopesOf(`x < ${number} - 1`, number), /numeric/, number);
  assert.match(scopesOf("0x1e-3", "0x1e"), /numeric/);
});

test("C is coloured as C, and ends at its closing mark", () => {
  assert.match(scopesOf("{= return; =}", "return"), /keyword\.control\.c/);
  for (const code of ["y = 1; // note", '#include "a.h"', 'puts("=}");', "/* =} */"]) {
    assert.match(scopesOf(`{= ${code} =} reactor R {`, "R"), /entity\.name\.type\.cagen/, code);
  }
});
