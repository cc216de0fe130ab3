// Tango's scrcpy client, for tests/sessions_app/mirror/test_independent_client.py. It is here to find its packages.
// Each line of input is a call to the client's controller. Each line of output is what the client read.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { AdbServerClient } from "@yume-chan/adb";
import { AdbScrcpyClient, AdbScrcpyOptions3_3_3 } from "@yume-chan/adb-scrcpy";
import { AdbServerNodeTcpConnector } from "@yume-chan/adb-server-node-tcp";

const JAR_PATH = "/data/local/tmp/scrcpy-server.jar";
const [port, serial, jar] = process.argv.slice(2);
const say = (message) => console.log(JSON.stringify(message));

const server = new AdbServerClient(new AdbServerNodeTcpConnector({ host: "127.0.0.1", port: Number(port) }));
const adb = await server.createAdb({ serial });
await AdbScrcpyClient.pushServer(adb, new Blob([readFileSync(jar)]).stream(), JAR_PATH);
const options = new AdbScrcpyOptions3_3_3({ tunnelForward: true, audio: false, maxSize: 800 });
const client = await AdbScrcpyClient.start(adb, JAR_PATH, options);
client.output.pipeTo(new WritableStream({ write: (line) => console.error(line) }));

const video = await client.videoStream;
say({ type: "metadata", ...video.metadata });
video.stream.pipeTo(
  new WritableStream({
    write: ({ type, keyframe, data }) =>
      say({ type, keyframe, width: video.width, height: video.height, data: Buffer.from(data).toString("base64") }),
  }),
);

const withBigIntegers = (name, value) => (["pointerId", "sequence"].includes(name) ? BigInt(value) : value);
for await (const line of createInterface({ input: process.stdin })) {
  const [method, argument] = JSON.parse(line, withBigIntegers);
  await client.controller[method](argument);
}
process.exit();
