// The choice of light or dark. It follows the system until the reader switches it.

const THEME_KEY = "wireproof-theme";
const root = document.documentElement;

// A browser may deny storage to a file or a sandboxed frame. The choice then lasts until a reload.
function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

root.dataset.theme = withStorage((storage) => storage.getItem(THEME_KEY)) ?? "";

byId("theme").addEventListener("click", () => {
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || systemTheme) === "dark" ? "light" : "dark";
  withStorage((storage) => storage.setItem(THEME_KEY, root.dataset.theme));
});
