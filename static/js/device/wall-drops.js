import { acceptDrops } from "../inspector/dumps.js";
import { toast } from "../shared/toasts.js";

acceptDrops((file) => toast("bad", `${file.name} was not installed.`, "Drop an APK on one of the devices."));
