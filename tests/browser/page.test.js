import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";
import axe from "axe-core";

import { JAPANESE, LONG, SKILL, STUDENT, TOPIC, openSchool } from "./school.js";

const PHONE = { viewport: { width: 360, height: 700 }, hasTouch: true, isMobile: true };
const school = await openSchool();
after(school.close);
const { token } = await school.call("PUT", "/v1/classes/8b", { students: [STUDENT, "José Núñez", "s003", "s004"] });
await school.call("POST", "/v1/responses", [{ student: "s005", item: "stray", correct: true }, { student: "s005" }]);
school.run("report --state state --out all.html");
school.run("report --state state --view class --out class.html");
school.run("report --state state --student s003 --out student.html");
school.run("study --state state --students students.csv --exam exam.csv --group-by school --out study");

const title = (page) => page.locator("h1").textContent();
const follow = (page, action) => Promise.all([page.waitForEvent("load"), action]);
/** What a reader sees of the chosen square, and whether anything covers it or its row's name. */
const chosen = (page) =>
  page.evaluate(() => {
    const square = document.activeElement;
    const isOnTop = (element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    };
    const words = square.querySelector("span");
    const { top, bottom } = words.getBoundingClientRect();
    const isShown = bottom - top > 20 && bottom <= innerHeight + 1 && square.getBoundingClientRect().bottom <= top;
    const isClear = isShown && isOnTop(square) && isOnTop(square.parentElement.cells[0]);
    return { words: words.textContent, isClear, place: [square.parentElement.sectionRowIndex, square.cellIndex] };
  });

const VIEWS = [
  "/", "/?class=8b&within=algebra", "/?student=s003", "/?view=content", "/?view=items", "/?skill=geometry-1a", "/?item=q0001",
  "/?find=a", "/?student=nobody", "/?page=x", "student.html", "study/report.html",
];
for (const [name, settings] of [["on a desk, in light", {}], ["on a phone, in the dark", { ...PHONE, colorScheme: "dark" }]]) {
  test(`every view fits, keeps names as text and has no serious fault of access, ${name}`, async () => {
    for (const view of VIEWS) {
      const page = await school.open(view, settings);
      await page.clock.resume();
      const faults = page.faults.filter((fault) => !fault.includes("status of 4"));
      const found = await page.evaluate(() => {
        const size = (text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a;
        const upright = [...document.querySelectorAll(".chart .y text")];
        return {
          injected: document.querySelectorAll(".injected, img, u").length,
          overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
          tinyLabels: upright.filter((text) => size(text) < 11).length,
          isDark: Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]) < 128,
        };
      });
      assert.deepEqual({ ...found, faults }, { injected: 0, overflow: 0, tinyLabels: 0, isDark: "colorScheme" in settings, faults: [] }, view);
      await page.evaluate(axe.source);
      const { violations, passes } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
      const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      assert.deepEqual(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), [], view);
      assert.ok(passes.length > 10);
      await page.context().close();
    }
  });
}

test("a teacher chooses a class and a unit, and keeps them through a search, a student and back", async () => {
  const page = await school.open("/");
  await page.getByRole("combobox", { name: "Class" }).selectOption("8b");
  await page.getByRole("combobox", { name: "Unit" }).selectOption("geometry");
  await follow(page, page.getByRole("button", { name: "Show" }).click());
  assert.equal(await title(page), "Class 8b: geometry");
  await page.getByRole("searchbox").fill("jose");
  await follow(page, page.keyboard.press("Enter"));
  await follow(page, page.getByRole("link", { name: "José Núñez" }).click());
  assert.equal(await title(page), "Student José Núñez: geometry");
  await follow(page, page.getByRole("link", { name: "Class" }).click());
  assert.equal(await title(page), "Class 8b: geometry");
  assert.equal(await page.locator(".grid").first().locator("tbody tr").count(), 4);
  assert.ok((await page.locator(".skills th").allTextContents()).every((skill) => skill.startsWith("geometry")));
});

test("ticked students make a class", async () => {
  const page = await school.open("/?find=");
  for (const name of ["s007", "s009"]) await page.getByLabel(`Choose ${name}`).check();
  await follow(page, page.getByRole("button", { name: "ticked" }).click());
  assert.deepEqual(await page.locator(".grid").first().locator("tbody a").allTextContents(), ["s007", "s009"]);
});

test("a class's token opens that class alone", async () => {
  const page = await school.open("/", { password: token });
  assert.equal(await title(page), "Class 8b");
  assert.deepEqual(await page.locator("nav a").allTextContents(), ["Class"]);
  await page.goto(new URL("/?student=s005", page.url()).href);
  assert.equal(await title(page), "This password does not open that");
});

test("the keyboard reaches each table in one step and each mark by the arrows, and nothing covers it", async () => {
  const page = await school.open("/?view=class", { viewport: { width: 700, height: 360 } });
  assert.equal(await page.locator("td[tabindex='0']").count(), await page.locator(".grid").count());
  await page.locator(".grid tbody a").first().focus();
  await page.keyboard.press("Tab");
  let before = await chosen(page);
  for (const [key, times] of [["ArrowDown", 20], ["ArrowRight", 12], ["ArrowUp", 10], ["ArrowLeft", 10]]) {
    for (let time = 0; time < times; time++) {
      await page.keyboard.press(key);
      const now = await chosen(page);
      assert.ok(now.isClear && now.place.join() !== before.place.join(), `${key} to ${JSON.stringify(now)}`);
      assert.match(now.words, /\d+ of .*\d+ right, [✓✗]+|related skills/);
      before = now;
    }
  }
});

test("a saved page needs no script and fetches nothing, and a touch shows the answers behind a mark", async () => {
  const page = await school.open("all.html", PHONE);
  assert.equal(await page.locator("script, a[href^='?'], form").count(), 0);
  const text = await page.locator("main").textContent();
  for (const name of [STUDENT, SKILL, TOPIC, "Health", "Suspect keys", "Learning curves"]) assert.ok(text.includes(name), name);
  const square = page.locator("td.s, td.p1").first();
  await square.evaluate((cell) => cell.scrollIntoView({ block: "center", inline: "center" }));
  await square.tap();
  const { words, isClear } = await chosen(page);
  assert.ok(isClear && words.includes("✗"), words);
  assert.deepEqual(page.requests, [page.url()]);

  const student = await school.open("student.html", PHONE);
  await student.locator("#map summary").first().tap();
  assert.match(await student.locator(".answers li:visible").first().textContent(), /^(Right|Wrong): q\d+, \d{4}-/);
});

test("headings are whole and upright", async () => {
  const page = await school.open("class.html");
  for (const name of [JAPANESE, ...LONG]) {
    const isWhole = (span) => span.scrollHeight <= span.clientHeight + 1 && getComputedStyle(span).transform === "none";
    assert.ok(await page.locator(".skills span", { hasText: name }).evaluate(isWhole), name);
  }
});

test("on A4, every table fits the sheet and has every student, under a title and a date", async () => {
  const page = await school.open("/?view=class", { viewport: { width: 703, height: 1000 }, colorScheme: "dark" });
  await page.emulateMedia({ media: "print" });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 703);
  const pdf = await page.pdf({ format: "A4" });
  const text = execFileSync("pdftotext", ["-raw", "-", "-"], { input: pdf, encoding: "utf8" });
  const skills = (await page.locator(".skills th").allTextContents()).filter((skill) => /^[\w-]+$/.test(skill));
  assert.ok(skills.length > 90);
  assert.deepEqual(skills.filter((skill) => !text.replace(/\s/g, "").includes(skill)), []);
  const tables = await page.locator(".grid").count();
  for (let number = 3; number <= 28; number++) {
    assert.ok(text.split(`s${String(number).padStart(3, "0")}`).length > tables, `student ${number}`);
  }
  assert.match(text, new RegExp(`Class\\s+As of .*${new Date().getFullYear()}`));
});

test("an open page shows new answers, keeps what the reader was doing, and says when it is out of date", async () => {
  const page = await school.open("/?view=class");
  const asOf = () => page.locator("time").getAttribute("datetime");
  const opened = await asOf();
  await page.locator("#reteach summary").click();
  await page.getByRole("searchbox").fill("half a na");
  await page.locator("td[tabindex='0']").first().focus();
  const { place } = await chosen(page);
  const wrong = (turn) => ({ student: `s0${10 + (turn % 12)}`, item: `new-${turn}`, skill: "today's", correct: false });
  await school.call("POST", "/v1/responses", Array.from({ length: 36 }, (_, turn) => wrong(turn)));
  await page.clock.fastForward(5000);
  await page.locator("#reteach > ol > li:first-child", { hasText: "today's" }).waitFor();
  assert.ok((await asOf()) > opened);
  assert.deepEqual((await chosen(page)).place, place);
  assert.ok(await page.locator("#reteach details").evaluate((details) => details.open));
  assert.equal(await page.getByRole("searchbox").inputValue(), "half a na");
  assert.deepEqual(page.faults, []);

  await school.stopDaemon();
  await page.clock.fastForward(5000);
  await page.getByRole("status").getByText("The daemon is not answering").waitFor();
});
