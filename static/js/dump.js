// The inspector on a saved dump, without a device.
import { acceptDrops, viewOfDump } from "./inspector/dumps.js";
import { Inspector } from "./inspector/inspector.js";
import { Still } from "./inspector/still.js";
import { byId, fill, html, icon, onPicked, prose, say } from "./shared/dom.js";
import { asRefusal } from "./shared/requests.js";

const inspector = new Inspector();
const still = new Still(inspector);
let opened = 0;

/** @param {File} file */
async function open(file) {
  const turn = ++opened;
  fill(byId("file-name"), `Reading ${file.name}…`);
  const view = await viewOfDump(file).catch(asRefusal);
  if (turn !== opened) return;
  const failed = view instanceof Error;
  byId("dump").hidden = failed;
  byId("drop-zone").hidden = !failed;
  fill(byId("file-name"), !failed && file.name);
  if (failed) {
    const explanation = html(
      "span",
      {},
      html("strong", {}, `${file.name}: `),
      `${view.message} `,
      ...prose(view.remediation),
    );
    say(byId("file-fault"), icon("warning"), explanation);
    return;
  }
  still.show(view.tree);
  await inspector.show(view);
}

onPicked("file", ([file]) => open(file));
acceptDrops(open);
