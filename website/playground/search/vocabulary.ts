/** What the search knows of English, and of the words that people use for hooks. */

function set(words: string): Set<string> {
  return new Set(words.trim().split(/\s+/));
}

/** They say nothing of a question's subject, and are not searched for. */
export const SMALL_WORDS = set(`
  a about also am an and any are as at be been being but by can could did do does doing for from
  get gets getting had has have here how i if in into is it its just me might my need of on onto or
  our please should so some such than that the their them then there these they this those to us
  use used using via want was way we were what when where whether which while who why will with
  would you your
  actually anything anyone even happen happens happened possible really something someone thing things
`);

/** All are searched for as "not", like "doesn't". */
export const NEGATIONS = set(`
  not no never nothing cannot cant dont doesnt didnt isnt arent wont wasnt
`);

/** Phrases that mean something other than their words, and the word that is searched for. */
export const IDIOMS: [RegExp, string][] = [
  [/\bget(ting)? started\b/gi, "tutorial"],
  [/\b(turn|switch) off\b/gi, "disable"],
  [/\b(at the same time|at once)\b/gi, "parallel"],
  [/\bget (a?round|past)\b/gi, "bypass"],
];

/** A word also finds the others of its lines, which count for less. */
export const SYNONYMS = [
  "fire run trigger execute invoke",
  "block deny prevent forbid refuse reject disallow stop",
  "protect guard prevent restrict",
  "allow approve permit accept allowlist whitelist",
  "ask confirm confirmation approval",
  "change modify rewrite alter replace transform",
  "edit write modify save",
  "delete remove rm erase",
  "add inject append insert load",
  "write create make build",
  "finish done end complete stop",
  "start begin startup launch",
  "fail crash error broken failure exception",
  "debug troubleshoot diagnose",
  "check validate lint verify",
  "test prove",
  "ignore skip",
  "disable off",
  "override overrule overwrite",
  "conflict disagree precedence priority win",
  "bypass evade circumvent",
  "convert port migrate translate",
  "compare difference differ versus vs",
  "show see display print visible",
  "log record audit",
  "notify notification alert sound",
  "remember memory persist keep",
  "secret credential password token",
  "settings config configuration configure",
  "folder directory dir",
  "repository repo project",
  "shell bash terminal",
  "model llm agent ai",
  "payload input stdin",
  "argument parameter input",
  "output stdout result response",
  "environment env",
  "variable var",
  "regex regexp regular pattern wildcard glob",
  "background async asynchronous",
  "http webhook web url endpoint",
  "slow speed fast performance latency overhead",
  "timeout hang stuck",
  "infinite endless forever loop",
  "safe secure security sandbox",
  "dangerous destructive risky",
  "multiple several two many",
  "every all each",
  "install setup",
  "parallel concurrent simultaneous",
  "send give pass tell",
  "format formatter",
];
