import { toastProblem } from "./toasts.js";

/** @import { Problem } from "./types.js" */

/** False for a viewer, who is offered nothing that the server would refuse. */
export const canOperate = document.body.dataset.role !== "viewer";

/** What the server would not do, and what to do about it. */
export class Refusal extends Error {
  /** @param {Problem & { context?: Record<string, unknown> }} problem */
  constructor(problem) {
    super(problem.message);
    this.code = problem.code;
    this.remediation = problem.remediation;
    this.context = problem.context ?? {};
  }
}

export function unreachable() {
  return new Refusal({
    code: "ERR_SERVER_UNREACHABLE",
    message: "The server did not answer, so it is not known whether that happened.",
    remediation: "Check your network and that the server runs, then reload the page.",
  });
}

/** Lets a fault in the page itself go on to the console. @param {unknown} error */
export function asRefusal(error) {
  if (error instanceof Refusal) return error;
  throw error;
}

/** @param {string} url @param {BodyInit} [body] With one, it is a POST. @returns {Promise<any>} */
export async function fetchJson(url, body) {
  const token = document.querySelector("meta[name=csrf-token]")?.getAttribute("content") ?? "";
  const type = typeof body === "string" ? "application/json" : "application/octet-stream";
  const post = { method: "POST", body, headers: { "X-CSRFToken": token, "Content-Type": type } };
  const response = await fetch(url, body === undefined ? {} : post).catch(() => null);
  if (!response) throw unreachable();
  if (response.status === 401) {
    // The page comes back as the form for signing in, which then leads here again.
    location.reload();
    throw new Refusal({ code: "ERR_UNAUTHENTICATED", message: "You are signed out.", remediation: "Sign in again." });
  }
  const reply = await response.json().catch(() => null);
  if (reply?.error) throw new Refusal(reply.error);
  if (reply && response.ok) return reply;
  throw new Refusal({
    code: "ERR_INTERNAL",
    message: `The server answered with status ${response.status}.`,
    remediation: "Reload the page.",
  });
}

/**
 * Runs a command of the API. A refusal is shown, and gives null.
 * @param {string} route
 * @param {object} fields
 */
export async function runCommand(route, fields) {
  try {
    return await fetchJson(`/api/v1${route}`, JSON.stringify(fields));
  } catch (error) {
    toastProblem(asRefusal(error));
    return null;
  }
}

/**
 * Ignores further presses of a button until its work is done.
 * @param {HTMLElement} button
 * @param {() => Promise<unknown>} work
 */
export async function once(button, work) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  try {
    await work();
  } finally {
    button.ariaBusy = null;
  }
}
