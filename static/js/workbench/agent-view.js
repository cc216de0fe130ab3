import { byId, choiceIn, fill, html, notice, say, timeOfDay } from "../shared/dom.js";
import { asRefusal, fetchJson } from "../shared/requests.js";
import { Rows } from "../shared/rows.js";

/** @import { Generation, Step } from "../shared/types.js" */

/**
 * @typedef {object} Changes
 * @property {boolean | null} changed
 * @property {string | null} reason
 * @property {number} from_generation
 * @property {string[]} added
 * @property {string[]} removed
 * @property {{ was: string, now: string }[]} updated
 */
/**
 * @typedef {object} Texts
 * @property {string | null} reply
 * @property {{ command: string, text: string }[]} later Replies that gave refs of the same generation.
 * @property {string} screen
 * @property {Changes | null} diff
 */

const REF = /(\^g\d+a\d+)/;

/** Each generation as the agent was given it. It stays on the latest until an earlier one is chosen. */
export class AgentView {
  /** @type {Generation[]} */
  #generations = [];
  #sessionId = "";
  /** @type {number | null} */
  #earlier = null;
  #loads = 0;
  #rows = new Rows(byId("generations"), (number) => {
    this.#earlier = number === this.#generations[0].generation ? null : number;
    this.#load();
  });

  /** @param {(number: number) => void} onInspect */
  constructor(onInspect) {
    byId("agent-view").addEventListener("shown", () => {
      this.#list();
      this.#load();
    });
    byId("generation-form").addEventListener("change", () => this.#load());
    byId("inspect-generation").addEventListener("click", () => this.#shown && onInspect(this.#shown));
    this.show("", []);
  }

  /** @returns {number | undefined} */
  get #shown() {
    return this.#earlier ?? this.#generations[0]?.generation;
  }

  /** @param {string} sessionId @param {Generation[]} generations Newest first. */
  show(sessionId, generations) {
    const isSameSession = sessionId === this.#sessionId;
    if (!isSameSession) this.#earlier = null;
    this.#sessionId = sessionId;
    this.#generations = generations;
    this.#list();
    if (this.#earlier === null) this.#load();
  }

  /** Not while it is hidden: a fast agent makes several generations a second. */
  #list() {
    if (byId("agent-view").hidden) return;
    const rows = this.#generations.map(({ generation, command, taken_at }) =>
      this.#rows.make(
        generation,
        { class: "row" },
        html("span", { class: "ref" }, `g${generation}`),
        html("span", { class: "grow clip" }, command),
        html("small", { class: "faint" }, timeOfDay(taken_at)),
      ),
    );
    fill(this.#rows.list, ...rows);
    byId("generation-columns").hidden = !rows.length;
    const nothing = notice(
      "No snapshot has been taken",
      "The reply to each `agentweb ui snapshot` appears here, exactly as the agent got it.",
    );
    say(byId("generations-notice"), ...(rows.length ? [] : nothing));
  }

  /** The latest that the agent had of the very screen of a step. @param {Step} step */
  generationOf({ tree, finished_at }) {
    const until = Date.parse(finished_at);
    return this.#generations.find((each) => each.tree === tree && Date.parse(each.taken_at) <= until)?.generation;
  }

  async #load() {
    const [turn, number] = [++this.#loads, this.#shown];
    if (!number || byId("agent-view").hidden) return;
    this.#rows.mark(number);
    const texts = await fetchJson(`/sessions/${this.#sessionId}/generations/${number}`).catch(asRefusal);
    if (turn !== this.#loads) return;
    const [content, note] =
      texts instanceof Error ? [[], texts.message] : present(texts, choiceIn("generation-form"), number);
    fill(byId("generation-text"), ...content);
    fill(byId("generation-note"), note);
  }
}

/** @param {Texts} texts @param {string} form @param {number} number @returns {[(Node | string)[], string]} */
function present({ reply, later, screen, diff }, form, number) {
  if (form === "diff") {
    if (!diff) return [[], "This is the first generation, so there is nothing to compare it with."];
    return [changedLines(diff), `From generation ${diff.from_generation} to ${number}.`];
  }
  if (form === "reply" && reply !== null) {
    const rest = later.flatMap(({ command, text }) => [
      html("strong", {}, `\nThen ${command}:\n`),
      ...withRefs(indented(text)),
    ]);
    const size = `${reply.length.toLocaleString("en")} characters`;
    const note = `Generation ${number} as it was sent: ${size}${isJson(reply) ? ", indented here" : ""}.`;
    return [[...withRefs(indented(reply)), ...rest], note];
  }
  const unkept = form === "reply" ? "Its reply was not kept. " : "";
  return [withRefs(screen), `${unkept}Generation ${number} as text, rebuilt from its tree.`];
}

/** @param {string} reply */
function isJson(reply) {
  return reply.startsWith('{"');
}

/** @param {string} reply */
function indented(reply) {
  return isJson(reply) ? `${JSON.stringify(JSON.parse(reply), null, 2)}\n` : reply;
}

/** @param {string} text */
function withRefs(text) {
  return text.split(REF).map((part, at) => (at % 2 ? html("span", { class: "in-text-ref" }, part) : part));
}

/** @param {Changes} changes */
function changedLines({ changed, reason, removed, updated, added }) {
  const lines = [
    ...removed.map((line) => html("span", { "data-tone": "bad" }, `- ${line}`)),
    ...updated.map(({ was, now }) => html("span", { "data-tone": "warn" }, `~ ${now} (was ${was})`)),
    ...added.map((line) => html("span", { "data-tone": "good" }, `+ ${line}`)),
  ];
  if (lines.length) return lines;
  if (changed === null) return [`It cannot be told whether anything changed: ${reason}.`];
  return [changed ? "Only the layout changed, or elements that are not listed." : "No change."];
}
