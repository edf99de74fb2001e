// Light or dark: the system's choice, until a person makes their own.

const THEME_KEY = "transom.theme";

export function isDark() {
  const chosen = localStorage.getItem(THEME_KEY);
  return chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}

export function switchTheme() {
  localStorage.setItem(THEME_KEY, isDark() ? "light" : "dark");
  applyTheme();
}

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(THEME_KEY) ?? "system";
}
