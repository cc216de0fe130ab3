import { byId, closest } from "./dom.js";

/** @param {string} panelId */
export function showTab(panelId) {
  const list = document.querySelector(`[role=tablist]:has([aria-controls="${panelId}"])`);
  for (const tab of list?.children ?? []) {
    const panel = byId(tab.getAttribute("aria-controls") ?? "");
    panel.hidden = panel.id !== panelId;
    tab.setAttribute("aria-selected", String(!panel.hidden));
    tab.setAttribute("tabindex", panel.hidden ? "-1" : "0");
  }
  byId(panelId).dispatchEvent(new Event("shown"));
}

/** A panel gets the event `shown` each time its tab is chosen. */
export function wireTabs() {
  /** @param {Element} tab */
  const show = (tab) => showTab(tab.getAttribute("aria-controls") ?? "");
  for (const list of document.querySelectorAll("[role=tablist]")) {
    const tabs = /** @type {HTMLElement[]} */ ([...list.children]);
    show(tabs[0]);
    list.addEventListener("click", (event) => {
      const tab = closest(event, "[role=tab]");
      if (tab) show(tab);
    });
    for (const [at, tab] of tabs.entries()) {
      tab.addEventListener("keydown", ({ key }) => {
        const wanted = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[key];
        const next = wanted === undefined ? null : tabs.at(wanted % tabs.length);
        next?.focus();
        if (next) show(next);
      });
    }
  }
}
