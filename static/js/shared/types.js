// What the server sends. `sessions_app/dashboard` writes each of these.

/** @typedef {{ code: string, message: string, remediation: string }} Problem */
/** @typedef {"" | "accent" | "good" | "warn" | "bad"} Tone */

/**
 * @typedef {object} TreeNode Its id is its index in `Tree.nodes`.
 * @property {number} depth
 * @property {string} kind
 * @property {string} class
 * @property {string} label
 * @property {string} id
 * @property {number[]} bounds
 * @property {boolean} visible
 * @property {boolean} tappable
 * @property {number | null} owner
 * @property {number[]} rank
 */

/**
 * @typedef {object} Tree
 * @property {string} key
 * @property {number} width
 * @property {number} height
 * @property {string | null} package
 * @property {string | null} activity
 * @property {string | null} doubt
 * @property {TreeNode[]} nodes
 * @property {{ node: number, indent: number, number: number }[]} listed
 */

/**
 * @typedef {object} Refs
 * @property {number | null} generation The last one that the agent was given.
 * @property {Record<number, string> | null} held Its refs by node, if it is of this very screen.
 */

/**
 * @typedef {object} View A tree, wherever it comes from.
 * @property {"live" | "generation" | "dump" | "step"} origin
 * @property {Tree} tree
 * @property {Refs} refs
 * @property {(question: Record<string, string | number>) => Promise<any>} ask
 * @property {(earlier: Tree, node: number) => Promise<number | null>} [follow] Finds a node again.
 */

/**
 * @typedef {object} ElementFacts
 * @property {Record<string, unknown>} attributes
 * @property {string | null} ref
 * @property {string | null} obstacle
 * @property {string[]} commands
 * @property {{ selector: string, snippets: Record<string, Record<string, string>> }[]} selectors
 */

/**
 * @typedef {object} Step
 * @property {number} id
 * @property {string} diagnostic_id
 * @property {string} actor
 * @property {boolean} in_browser
 * @property {string} command
 * @property {Record<string, unknown>} request
 * @property {string} headline
 * @property {string} error_code
 * @property {import("./outcomes.js").Outcome} outcome
 * @property {number[][]} touches
 * @property {number} elapsed_ms
 * @property {string} finished_at
 * @property {string} tree The path of the screen that it was aimed on, or that it saw. Empty if it did not look.
 */

/** @typedef {{ generation: number, command: string, taken_at: string, tree: string }} Generation */
/** @typedef {{ time: string, level: string, tag: string, app: string, message: string }} LogLine */
/** @typedef {{ fault: Problem } | { lines: LogLine[], afresh: boolean, skipped: number }} LogNews */

/**
 * @typedef {object} Status
 * @property {{ serial: string, state: string, remedy: string | null }} device
 * @property {{ id: string, open: boolean, owner: string, lapsed: boolean } | null} session
 * @property {{ holder: string, until: string } | null} hold
 * @property {Record<"touch" | "use_session" | "start" | "stop" | "take_over", boolean>} may
 * @property {{ holder: string, mine: boolean, here: boolean } | null} control
 */

/**
 * @typedef {object} Update Only what has changed.
 * @property {Status} [status]
 * @property {{ steps: Step[], more: boolean }} [timeline]
 * @property {number[]} [crashed] The ids of the steps after which the app crashed.
 * @property {Generation[]} [generations]
 * @property {Tree} [tree]
 * @property {Problem} [tree_fault]
 * @property {Refs} [refs]
 * @property {LogNews} [log]
 * @property {string} [requests] The Network tab, as HTML.
 */

export {};
