/** The JavaScript side of `browser/libraries/`: regular expressions, and the Bash parser. */

import { RE2JS } from "re2js";
import { Language, Parser } from "web-tree-sitter";

export async function loadLibraries(treeSitter: ArrayBuffer, bash: Uint8Array) {
  await Parser.init({ wasmBinary: treeSitter, locateFile: (name: string) => name });
  const parser = new Parser().setLanguage(await Language.load(bash));
  return {
    regExpError: (pattern: string) => problemOf(() => new RegExp(pattern)),
    regExpTest: (pattern: string, subject: string) => new RegExp(pattern).test(subject),
    re2Error: (pattern: string) => problemOf(() => RE2JS.compile(pattern)),
    re2Test(pattern: string, subject: string, whole: boolean) {
      const matcher = RE2JS.compile(pattern).matcher(subject);
      return whole ? matcher.matches() : matcher.find();
    },
    parseBash: (source: string) => JSON.stringify(nodesOf(parser, source)),
  };
}

/** Why a pattern does not compile, without the words before that. Empty if it does. */
function problemOf(compile: () => unknown): string {
  try {
    compile();
    return "";
  } catch (error) {
    const opening = /^(Invalid regular expression: (\/.*\/: )?|error parsing regexp: )/s;
    return (error as Error).message.replace(opening, "");
  }
}

/** Every node in the order of the source, each with the index of its parent. */
function nodesOf(parser: Parser, source: string): unknown[][] {
  const tree = parser.parse(source);
  if (!tree) throw new Error("The Bash parser gave no tree.");
  const cursor = tree.walk();
  const nodes: unknown[][] = [];
  const parents = [0];
  try {
    for (;;) {
      const { type, startIndex, endIndex, isNamed, isMissing, hasError } = cursor.currentNode;
      const field = cursor.currentFieldName;
      nodes.push([parents.at(-1), type, field, startIndex, endIndex, isNamed, isMissing, hasError]);
      if (cursor.gotoFirstChild()) {
        parents.push(nodes.length - 1);
        continue;
      }
      while (!cursor.gotoNextSibling()) {
        if (!cursor.gotoParent()) return nodes;
        parents.pop();
      }
    }
  } finally {
    cursor.delete();
    tree.delete();
  }
}
