// A simulated school behind a real daemon, and Chromium to look at it with.

import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const BINARY = join(import.meta.dirname, "../../target/debug/grainwise");
export const TOKEN = "test-token-that-writes";
// The first three would add an element or an attribute if they were not escaped.
export const STUDENT = "<img src=x class=injected>'&amp;";
export const SKILL = '" class="injected"><script class=injected>alert(1)</script>';
export const TOPIC = "</svg></style><u class=injected>";
export const JAPANESE = "分数のたし算";
export const LONG = ["first", "second"].map((end) => `Finding the area of a figure that is made of several others, ${end}`);
const RENAMED = new Map([
  ["s001", STUDENT],
  ["s002", "José Núñez"],
  ["algebra-1a", SKILL],
  ["measurement", TOPIC],
  ["algebra-1b", JAPANESE],
  ["number-1a", LONG[0]],
  ["number-1b", LONG[1]],
]);

export async function openSchool() {
  const folder = mkdtempSync(join(tmpdir(), "grainwise-"));
  const options = { cwd: folder, env: { ...process.env, GRAINWISE_TOKEN: TOKEN } };
  const run = (line) => execFileSync(BINARY, line.split(" "), { ...options, encoding: "utf8", stdio: "pipe" });
  run("simulate --students 28 --responses 1200 --out .");
  for (const file of ["events.csv", "skills.csv", "students.csv", "exam.csv"].map((name) => join(folder, name))) {
    const rename = (cell) => (RENAMED.has(cell) ? `"${RENAMED.get(cell).replaceAll('"', '""')}"` : cell);
    writeFileSync(file, readFileSync(file, "utf8").replace(/[^,\n]+/g, rename));
  }
  run("replay events.csv --skills skills.csv --state state");
  const daemon = spawn(BINARY, ["run", "--state", "state", "--listen", "0"], options);
  const ended = new Promise((done) => daemon.on("exit", done));
  let address;
  for await (const line of createInterface({ input: daemon.stderr })) {
    if ((address = line.match(/http:\/\/\S+/)?.[0])) break;
  }
  daemon.stderr.resume();
  const paths = process.env.PATH.split(delimiter).flatMap((dir) => ["chromium", "chromium-browser"].map((name) => join(dir, name)));
  const browser = await chromium.launch({ executablePath: paths.find(existsSync) ?? "chromium" });
  return {
    folder,
    run,
    stopDaemon: () => daemon.kill("SIGKILL") && ended,
    async call(method, path, body) {
      const reply = await fetch(address + path, { method, headers: { authorization: `Bearer ${TOKEN}` }, body: JSON.stringify(body) });
      return reply.json();
    },
    /** Opens a query of the live page, or a saved file. The page's `faults` collects what the browser complains of. */
    async open(where, { password = TOKEN, ...settings } = {}) {
      const context = await browser.newContext({ httpCredentials: { username: "", password }, ...settings });
      const page = Object.assign(await context.newPage(), { faults: [], requests: [] });
      page.on("pageerror", (error) => page.faults.push(error.message));
      page.on("console", (message) => message.type() === "error" && page.faults.push(message.text()));
      page.on("request", (request) => page.requests.push(request.url()));
      await page.clock.install();
      await page.goto(where.startsWith("/") ? address + where : `file://${join(folder, where)}`);
      return page;
    },
    async close() {
      await browser.close();
      daemon.kill("SIGKILL");
      await ended;
      rmSync(folder, { recursive: true });
    },
  };
}
