/** Light or dark. The choice is kept where the site's theme keeps it, so that both agree. */

import { byId } from "./dom";

const KEY = `${new URL("..", location.href).pathname}.__palette`;
const DARK = "(prefers-color-scheme: dark)";

function isDarkAtFirst(): boolean {
  try {
    return JSON.parse(localStorage[KEY]).color.scheme === "slate";
  } catch {
    return matchMedia(DARK).matches; // none was chosen, or storage is switched off
  }
}

export function setUpPalette(): void {
  const { dataset } = document.documentElement;
  dataset.palette = isDarkAtFirst() ? "dark" : "light";
  byId("palette").onclick = () => {
    const isDark = dataset.palette === "light";
    dataset.palette = isDark ? "dark" : "light";
    const media = `(prefers-color-scheme: ${dataset.palette})`;
    const color = {
      media,
      scheme: isDark ? "slate" : "default",
      primary: "custom",
      accent: "custom",
    };
    localStorage.setItem(KEY, JSON.stringify({ index: Number(isDark), color }));
  };
}
