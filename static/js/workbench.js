import { Mirror } from "./mirror/mirror.js";

const container = /** @type {HTMLElement} */ (document.getElementById("mirror"));
new Mirror(container, { deviceId: Number(container.dataset.device), sessionId: container.dataset.session ?? null });
