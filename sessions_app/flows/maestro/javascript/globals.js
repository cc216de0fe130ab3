// Maestro's globals. The value of this file is the function that answers each question of the server.
(() => {
  "use strict";

  /** @type {(request: string) => string} */
  const send = globalThis.send;
  delete globalThis.send;
  // A script may replace the globals, and each eval in strict mode keeps its declarations to itself.
  const { parse, stringify } = JSON;
  const evaluate = eval;
  const STRICT = '"use strict"; undefined;';
  // A script is parsed whole before its first statement runs. This is as long as STRICT, to keep the columns.
  const UNRUN = '"use strict"; throw 0;  ';
  const MOST_LINES = 100;
  const LONGEST_LINE = 1000;
  const LONGEST_VALUE = 1 << 20;

  /** @type {string[]} */
  let printed = [];
  /** @type {string[]} */
  let defined = [];

  /** @param {unknown[]} values */
  function log(...values) {
    if (printed.length < MOST_LINES) printed.push(values.map(shown).join(" ").slice(0, LONGEST_LINE));
  }

  /** @param {unknown} value */
  function shown(value) {
    try {
      return typeof value === "object" && !(value instanceof Error) ? stringify(value) : String(value);
    } catch {
      return "[object]";
    }
  }

  /** @type {(message: string, suggestion: string) => never} */
  function fail(message, suggestion) {
    throw Object.assign(new Error(message), { suggestion });
  }

  /** @param {object} [values] */
  const asTexts = (values) => Object.fromEntries(Object.entries(values ?? {}).map(([k, v]) => [k, String(v)]));

  /**
   * @param {string} method
   * @param {string} url
   * @param {{headers?: object, body?: unknown, multipartForm?: object}} [options]
   */
  function request(method, url, options) {
    const { headers, body, multipartForm } = options ?? {};
    if (Object.values(multipartForm ?? {}).some((part) => part?.filePath)) {
      fail("A script cannot read a file.", "Send its content as text.");
    }
    if (typeof body === "object" && body !== null) fail("The body is not text.", "Use JSON.stringify.");
    const content = multipartForm || body === undefined || body === null ? null : String(body);
    const asked = { method, url: String(url), headers: asTexts(headers), body: content, form: asTexts(multipartForm) };
    const answer = parse(send(stringify(asked)));
    if (answer.error) fail(answer.error, answer.suggestion);
    return answer;
  }

  const http = { request: (url, options) => request(options?.method ?? "GET", url, options) };
  for (const name of ["get", "post", "put", "delete"]) {
    http[name] = (url, options) => request(name.toUpperCase(), url, options);
  }
  const maestro = { platform: "android" };
  Object.assign(globalThis, {
    output: {},
    maestro,
    http,
    json: (text) => parse(text),
    relativePoint: (x, y) => `${Math.ceil(x * 100)}%,${Math.ceil(y * 100)}%`,
    console: { log, info: log, warn: log, error: log, debug: log },
  });
  // A name that nobody has defined is `undefined`, and no error: flows rely on `${NAME || 'default'}`.
  Object.setPrototypeOf(globalThis, new Proxy({}, { has: () => true }));

  /** @param {any} error */
  function described(error) {
    // What one of the globals threw is put on the script's statement that led to it.
    const stack = String(error?.stack ?? "");
    const isFromGlobal = error?.suggestion || /at (?!eval )\S+ \(native\)/.test(stack);
    const [, line, column] = (isFromGlobal ? /<eval> \(<input>:(\d+):(\d+)/ : /<input>:(\d+):(\d+)/).exec(stack) ?? [];
    return {
      error: shown(error).slice(0, LONGEST_LINE),
      suggestion: typeof error?.suggestion === "string" ? error.suggestion : undefined,
      line: Number(line ?? 0),
      column: Math.max(1, Number(column ?? 1) - (line === "1" ? STRICT.length : 0)),
    };
  }

  return (/** @type {string} */ line) => {
    const { source, variables, copiedText, isFile, isOnlyParsed } = parse(line);
    for (const name of defined) Reflect.deleteProperty(globalThis, name);
    defined = Object.keys(variables);
    for (const name of defined) Reflect.set(globalThis, name, variables[name]);
    maestro.copiedText = copiedText ?? undefined;
    printed = [];
    try {
      const result = evaluate(`${isOnlyParsed ? UNRUN : STRICT}${source}`);
      const value = isFile || result === undefined ? undefined : String(result);
      if (value?.length > LONGEST_VALUE) throw new RangeError("The value has over a million characters.");
      return stringify({ value, printed });
    } catch (error) {
      if (isOnlyParsed && !(error instanceof SyntaxError)) return "{}";
      return stringify({ ...described(error), printed });
    }
  };
})();
