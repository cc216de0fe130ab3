// A classic script, so that the chosen theme is set before the first paint.
{
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem("theme") ?? "";

  addEventListener("DOMContentLoaded", () => {
    document.getElementById("theme")?.addEventListener("click", () => {
      const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
      const wanted = (root.dataset.theme || system) === "dark" ? "light" : "dark";
      // Switching back to the system's theme means following it again.
      root.dataset.theme = wanted === system ? "" : wanted;
      localStorage.setItem("theme", root.dataset.theme);
    });
  });
}
