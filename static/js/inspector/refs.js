// A ref is shown in full only if the agent holds it. Any other number is a preview, and looks like one.
import { html } from "../shared/dom.js";

/** @import { View } from "../shared/types.js" */

/** @param {View} view @returns {Map<number, string>} By node. */
export function refNames({ tree, refs }) {
  if (refs.held) return new Map(Object.entries(refs.held).map(([node, ref]) => [Number(node), ref]));
  return new Map(tree.listed.map(({ node, number }) => [node, `a${number}`]));
}

/** @param {string} name */
export function refChip(name) {
  return html("span", { class: name.startsWith("^") ? "ref" : "ref preview" }, name);
}

/** @param {View} view */
export function explainRefs({ origin, refs }) {
  if (origin === "dump") return "Numbered as `agentweb ui parse` lists them.";
  if (origin === "step") return "Numbered as a snapshot of this screen would list them.";
  if (origin === "generation") return `The refs of generation ${refs.generation}.`;
  if (refs.held) return `The agent holds these refs, from generation ${refs.generation}.`;
  if (refs.generation)
    return `Previews, not refs: the screen has changed since generation ${refs.generation}.`;
  return "Previews, not refs: no open session has taken a snapshot.";
}
