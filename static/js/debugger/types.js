// What the debugger's websocket sends.

/**
 * @typedef {object} Breakpoint
 * @property {number} breakpoint_id
 * @property {string} class_pattern
 * @property {"set" | "pending" | "invalid"} status
 * @property {number} hit_count
 * @property {number} [line] An exception breakpoint has none.
 * @property {string} [location]
 * @property {string} [condition]
 * @property {string} [condition_error] Why the condition last could not be evaluated.
 * @property {string} [log_message]
 * @property {string} [note]
 * @property {boolean} [caught]
 * @property {boolean} [uncaught]
 */

/** @typedef {{ timestamp_ms: number, breakpoint_id: number, thread: string, message: string }} LogHit */

/**
 * @typedef {object} Attached
 * @property {"attached" | "disconnected"} status
 * @property {string} attachment Another one has other breakpoints and hits.
 * @property {{ package: string, name: string, pid: number }} process
 * @property {{ reason: string, detail: string } | null} ending
 * @property {string | null} mapping
 * @property {number} moves Rises whenever a thread stops or goes on.
 * @property {boolean} is_held
 * @property {{ id: number, headline: string }[]} stops The latest is last.
 * @property {Breakpoint[]} breakpoints
 * @property {LogHit[]} log Those that are new.
 * @property {number} log_total
 */

/** @typedef {Attached | { status: "not_attached" } | { error: import("../shared/types.js").Problem }} State */
/** @typedef {{ id: number, name: string, state: string, daemon: boolean }} Thread */

/**
 * @typedef {object} Frame
 * @property {number} index
 * @property {string} class
 * @property {string} method
 * @property {number} line
 * @property {string} [source]
 * @property {boolean} [inlined]
 * @property {boolean} [filtered] Then it has only `count`.
 * @property {number} [count]
 */

/** @typedef {{ name: string, value: string, kind: string, class?: string, handle?: string | null }} Variable */
/** @typedef {(question: object) => Promise<any>} Ask */
/** @typedef {(route: string, fields?: object) => Promise<any>} Run */

export {};
