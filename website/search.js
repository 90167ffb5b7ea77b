// Goes in front of the theme's search worker, and puts an entry whose title is the query first.
// The worker treats each word as a prefix and favours rare ones, so on its own it ranks
// "StopFailure" above "Stop".
"use strict";
(() => {
  const QUERY = 2;
  const RESULT = 3;
  let query = "";
  self.addEventListener("message", ({ data }) => {
    if (data.type === QUERY) query = data.data.trim();
  });

  function weight(entry) {
    // An event's title ends with its runtime: "Stop (Codex)".
    const name = entry.title.replace(/<[^>]*>/g, "").replace(/ \(.*\)$/, "");
    if (name === query) return 1e6;
    if (name.toLowerCase() === query.toLowerCase()) return 1e3;
    return 1;
  }

  const post = self.postMessage.bind(self);
  self.postMessage = (message) => {
    if (message.type === RESULT) {
      const pages = message.data.items;
      for (const entries of pages) {
        for (const entry of entries) entry.score *= weight(entry);
        entries.sort((a, b) => b.score - a.score);
      }
      pages.sort((a, b) => b[0].score - a[0].score);
    }
    post(message);
  };
})();
