// The page of a device that is not ready. It loads itself again when the device's state changes.
import { byId } from "../shared/dom.js";
import { fetchMain } from "../shared/redrawing.js";
import { LiveSocket } from "../shared/socket.js";

new LiveSocket("/ws/overview/", {
  async onUpdate() {
    const state = (await fetchMain("main.device"))?.getAttribute("data-state");
    if (state && state !== byId("main").dataset.state) location.reload();
  },
});
