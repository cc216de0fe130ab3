// The API reference: Swagger UI, in the dashboard's theme and signed in as this browser is.
import { byId } from "./shared/dom.js";

const root = document.documentElement;
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const csrfToken = document.querySelector("meta[name=csrf-token]")?.getAttribute("content") ?? "";

function followTheme() {
  root.classList.toggle("dark-mode", root.dataset.theme ? root.dataset.theme === "dark" : systemIsDark.matches);
}

/** Swagger UI leaves these without a name, and long texts without a way to scroll them by keyboard. */
function makeAccessible() {
  for (const [selector, name] of [
    [".copy-to-clipboard button", "Copy"],
    ["textarea", "Request body"],
    [".parameters :is(input, select)", "The parameter's value"],
  ])
    for (const control of document.querySelectorAll(`#swagger-ui ${selector}`)) control.ariaLabel ??= name;
  for (const text of document.querySelectorAll("#swagger-ui pre.microlight")) text.setAttribute("tabindex", "0");
}

/**
 * Every route lists the same envelope under each status of an error. It is shown once.
 * @param {{ paths: Record<string, Record<string, { responses: Record<string, object> }>> }} schema
 */
function withErrorsFolded(schema) {
  for (const operation of Object.values(schema.paths).flatMap(Object.values)) {
    const errors = Object.keys(operation.responses).filter((status) => Number(status) >= 400);
    if (errors.length < 2) continue;
    const description = `An error: ${errors.join(", ")}. Its \`code\` says which.`;
    operation.responses.default = { ...operation.responses[errors[0]], description };
    for (const status of errors) delete operation.responses[status];
  }
  return schema;
}

/** @param {(schema: object) => void} load */
const updateJsonSpec = (load) => (/** @type {any} */ schema) => load(withErrorsFolded(schema));

/**
 * The document with only the path that `place` is in, if any, and the models that are then used.
 * @param {any} schema @param {string[]} place
 */
function narrowed(schema, [section, path]) {
  const paths = section === "paths" ? { [path]: schema.paths[path] } : {};
  const { schemas: every, ...shared } = schema.components;
  /** @type {Record<string, object>} */
  const schemas = {};
  const parts = new Set([paths, shared]);
  for (const part of parts)
    for (const [, name] of JSON.stringify(part).matchAll(/"#\/components\/schemas\/([^"]+)"/g))
      parts.add((schemas[name] = every[name]));
  return { ...schema, paths, components: { ...shared, schemas } };
}

/** To resolve one part, Swagger UI parses all that it is given, which for the whole document takes seconds. */
function resolvingOnePath(/** @type {any} */ { fn: { resolveSubtree: resolve } }) {
  /** @param {object} schema @param {string[]} place @param {object} options */
  const resolveSubtree = (schema, place, options) => resolve(narrowed(schema, place), place, options);
  return { fn: { resolveSubtree } };
}

new MutationObserver(makeAccessible).observe(byId("swagger-ui"), { childList: true, subtree: true });
followTheme();
systemIsDark.addEventListener("change", followTheme);
new MutationObserver(followTheme).observe(root, { attributeFilter: ["data-theme"] });

/** @type {any} */ (window).SwaggerUIBundle({
  ...JSON.parse(byId("main").dataset.settings ?? "{}"),
  domNode: byId("swagger-ui"),
  // Drawing every route at once takes seconds.
  docExpansion: "none",
  tagsSorter: "alpha",
  // Each route shows its own schemas.
  defaultModelsExpandDepth: -1,
  plugins: [{ statePlugins: { spec: { wrapActions: { updateJsonSpec } } } }, resolvingOnePath],
  syntaxHighlight: false,
  requestInterceptor(/** @type {{ headers: Record<string, string> }} */ request) {
    request.headers["X-CSRFToken"] = csrfToken;
    return request;
  },
  // Or the curl line would show that header, which is of no use outside this page.
  showMutatedRequest: false,
});
