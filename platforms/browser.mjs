// Plays the winit adapter's example `web` in a headless browser: node browser.mjs CHROMIUM DIRECTORY
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";

const [chromium, directory] = process.argv.slice(2);

// Runs in the page.
async function test() {
  const heard = [];
  console.log = (line) => heard.push(line);
  const sleep = (time) => new Promise((resolve) => setTimeout(resolve, time));
  const hear = async (line) => {
    while (!heard.includes(line)) await sleep(10);
  };

  const { default: init, switch_on } = await import("./web.js");
  await init();
  await hear("render");
  // An idle loop must stop drawing, so that only the send can bring the next frame.
  for (let count; count !== heard.length; await sleep(500)) count = heard.length;

  const start = performance.now();
  if (!switch_on()) throw new Error("the send was refused");
  await hear("heating");
  await hear("boiled");
  // The timer counts from the last whole step, so it may seem a little early.
  if (performance.now() - start < 900) throw new Error("the timer fired early");
}

const page = `<!doctype html><body><script type="module">
  const report = (body) => fetch("/result", { method: "POST", body });
  addEventListener("error", (event) => report(event.message));
  (${test})().then(() => report("passed"), (error) => report(String(error)));
</script>`;
const files = {
  "/": ["text/html", page],
  "/web.js": ["text/javascript", readFileSync(join(directory, "web.js"))],
  "/web_bg.wasm": ["application/wasm", readFileSync(join(directory, "web_bg.wasm"))],
};

const server = createServer(async (request, response) => {
  if (request.url === "/result") server.emit("result", await text(request));
  const [type, body] = files[request.url] ?? ["text/plain", ""];
  response.setHeader("Content-Type", type).end(body);
});
await once(server.listen(0, "127.0.0.1"), "listening");

const profile = mkdtempSync(join(tmpdir(), "tickbus-"));
const flags = ["headless", "no-first-run", `user-data-dir=${profile}`];
const unused = ["gpu", "quic", "background-networking", "component-update", "sync"];
flags.push(...unused.map((feature) => `disable-${feature}`));
// It does not start as root otherwise.
if (process.getuid?.() === 0) flags.push("no-sandbox");
const address = `http://127.0.0.1:${server.address().port}/`;
const browser = spawn(chromium, [...flags.map((flag) => `--${flag}`), address], { stdio: "ignore" });
const closed = once(browser, "close").then(() => server.emit("result", "the browser quit"));

setTimeout(() => server.emit("result", "the page did not finish"), 60_000);
const [result] = await once(server, "result");
browser.kill();
await closed;
rmSync(profile, { recursive: true, force: true, maxRetries: 10 });
console.log(`a send and a timer wake the sleeping loop: ${result}`);
process.exit(result === "passed" ? 0 : 1);
