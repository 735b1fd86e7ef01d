// Light or dark: the system's choice, until the user makes another.
import { redraw } from "./redraw.js";

const STORED = "muster.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

export const otherTheme = () =>
  (localStorage.getItem(STORED) ?? systemTheme()) === "dark" ? "light" : "dark";

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(STORED) ?? "";
}

/** Going back to the system's theme also goes back to following it. */
export function toggleTheme() {
  const theme = otherTheme();
  if (theme === systemTheme()) localStorage.removeItem(STORED);
  else localStorage.setItem(STORED, theme);
  applyTheme();
  redraw();
}

systemIsDark.addEventListener("change", redraw);
