/** Prints the first results of questions, with their scores: `npm run ask -- SITE QUESTION...` */

import fs from "node:fs";
import path from "node:path";

import { Search } from "./search";

const [site = "", ...questions] = process.argv.slice(2);
// npm runs a script in the package's folder, and says where it was called from.
const index = path.resolve(process.env.INIT_CWD ?? "", site, "search/search_index.json");
const search = new Search(JSON.parse(fs.readFileSync(index, "utf8")).docs);

for (const question of questions) {
  const { results, terms } = search.find(question);
  console.log(`${question}  [${[...terms].join(" ")}]`);
  for (const { page, sections, score } of results.slice(0, 8)) {
    const [section] = sections;
    const best = section && section.score > page.score ? section : page;
    console.log(`${score.toFixed(1).padStart(10)}  ${best.entry.location}`);
  }
}
