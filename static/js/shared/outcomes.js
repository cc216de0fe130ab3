/** How each outcome of a step is marked. */
export const OUTCOMES = {
  done: { tone: "good", symbol: "done" },
  failed: { tone: "bad", symbol: "close" },
  crashed: { tone: "bad", symbol: "warning" },
  // The tool could not look or act. That is neither a pass nor the app's failure.
  undetermined: { tone: "warn", symbol: "undetermined" },
  // A flow's condition or optional step missed, and the flow went on.
  skipped: { tone: "", symbol: "arrow" },
  // It is no command, so it has no result.
  event: { tone: "", symbol: "target" },
};

/** @typedef {keyof typeof OUTCOMES} Outcome */
