// A report reads well without this. It is no module, since a browser loads none from a folder.

for (const image of document.querySelectorAll("img")) {
  const first = image.dataset.same && document.getElementById(`p${image.dataset.same}`);
  if (first instanceof HTMLImageElement) image.src = first.src;
}

for (const figure of document.querySelectorAll("figure")) {
  const range = figure.querySelector("input");
  if (!range) continue;
  figure.hidden = false;
  range.addEventListener("input", () => range.parentElement?.style.setProperty("--at", `${range.value}%`));
}

const filter = document.forms.namedItem("filter");

function applyFilter() {
  if (!filter) return;
  const chosen = new FormData(filter);
  const words = String(chosen.get("words")).toLowerCase().split(/\s+/);
  const journeys = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".journey"));
  for (const journey of journeys) {
    const name = journey.querySelector("summary")?.textContent?.toLowerCase() ?? "";
    const hasOutcome = ["", journey.dataset.outcome].includes(String(chosen.get("outcome")));
    journey.hidden = !hasOutcome || !words.every((word) => name.includes(word));
  }
  document.getElementById("none")?.toggleAttribute("hidden", [...journeys].some((each) => !each.hidden));
}

if (filter) {
  filter.hidden = false;
  filter.addEventListener("input", applyFilter);
  filter.addEventListener("submit", (event) => event.preventDefault());
}

/** Opens what an address names, and all that it lies in. @param {string} hash */
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target?.closest("[hidden]")) {
    filter?.reset();
    applyFilter();
  }
  for (let fold = target?.closest("details"); fold; fold = fold.parentElement?.closest("details")) {
    fold.open = true;
  }
  target?.scrollIntoView();
}

addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest("a");
  if (link) reveal(link.hash);
});
reveal(location.hash);
