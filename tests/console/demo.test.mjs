// An operator is woken up, and opens the console of `transom demo`.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { act, button, go, launch, start, visit } from "./support.mjs";

const PAGES = ["rollouts", "rollouts/empty-windows", "report/fresh-windows", "compaction", "flags", "fleet", "audit"];
const HTML = `<img src=x onerror="alert(1)"><b>bold</b> </script>`;

let browser, demo, told;

before(async () => {
  demo = start(["demo"]);
  told = await demo.next((event) => event.type === "finished");
  browser = await launch();
});

after(async () => {
  await browser?.close();
  await demo.stop();
});

function transom(...words) {
  return demo.run({ TRANSOM_URL: told.url, TRANSOM_TOKEN: told.token }, words);
}

async function show(page, path) {
  await page.goto(`${told.url}/#/${path}`);
  await page.locator("main .card").first().waitFor();
}

test("the printed link signs in, and its token reaches no URL that is sent or kept", async () => {
  const { page, requests } = await visit(browser, told.console);
  await page.getByRole("article", { name: "empty-windows" }).waitFor();

  assert.equal(page.url(), `${told.url}/#/rollouts`);
  assert.deepEqual(requests.filter((url) => url.includes(told.token) || !url.startsWith(told.url)), []);
});

test("it says why the harmful rollout was rolled back, and a kill shows in the audit log", async () => {
  const { page, complaints } = await visit(browser, told.console);
  await page.getByRole("article").first().getByRole("link", { name: "empty-windows" }).click();
  await page.getByRole("heading", { name: "A guardrail was breached" }).waitFor();
  const status = transom("rollout", "status", "empty-windows");
  assert.ok((await page.locator(".verdict").innerText()).includes(status.why.replaceAll("`", "")));
  const guardrail = page.getByRole("article").first();
  assert.match(await guardrail.innerText(), /^Repeated calls\s+Breached/);
  assert.match(await guardrail.getByRole("img").getAttribute("aria-label"), /against a limit of \+3 pt$/);
  assert.match(await guardrail.locator("path.band").getAttribute("d"), /^M[\d. L]+Z/);

  await go(page, "Flags");
  await act(page, "Kill carry_over", "paged at 3 a.m.");
  await button(page, "Revive carry_over").waitFor();
  await go(page, "Audit log");
  const entry = page.getByRole("listitem").filter({ hasText: "killed carry_over" });
  assert.match(await entry.innerText(), /demo killed carry_over\s+paged at 3 a\.m\./);
  assert.deepEqual(complaints, []);
});

test("the report says what the command says, draws each interval, and prints without the console's frame", async () => {
  const { page, complaints } = await visit(browser, told.console);
  await page.getByRole("article", { name: "fresh-windows" }).getByRole("link").first().click();
  await page.getByText("the last that had a control").waitFor();
  await page.getByRole("link", { name: "Report" }).click();
  await page.getByRole("heading", { name: "Report on fresh-windows" }).waitFor();

  const report = transom("rollout", "report", "fresh-windows");
  assert.equal(await page.locator(".finding h2").innerText(), report.headline.replaceAll("`", ""));
  const compared = report.metrics.filter((metric) => metric.lower !== null);
  assert.equal(await page.locator(".findings").getByRole("img").count(), compared.length);
  assert.equal(await page.getByRole("region", { name: "Money" }).getByRole("img").count(), 2);
  await page.emulateMedia({ media: "print" });
  assert.deepEqual([await page.getByRole("navigation").count(), await page.getByRole("button").count()], [0, 0]);
  assert.deepEqual(complaints, []);
});

test("a viewer can read every page, and act on none", async () => {
  const { page, complaints } = await visit(browser, told.viewer_console);
  for (const path of PAGES) {
    await show(page, path);
    const enabled = await page.locator("main button:enabled:not(.plain)").allInnerTexts();
    assert.deepEqual(enabled.filter((name) => !["Explain", "Add a field", "Print"].includes(name)), []);
  }
  await show(page, "flags");
  assert.deepEqual(complaints, []);

  const { revision } = transom("flag", "list");
  await button(page, "Kill summary_mode").evaluate((element) => element.onclick());
  await page.getByLabel("Why?").fill("through the back door");
  await page.keyboard.press("Enter");
  await page.getByRole("alert").getByText("needs a token with the role operator").waitFor();
  const since = transom("log").entries.filter((entry) => entry.revision > revision && entry.author !== "transom");
  assert.deepEqual(since, []);
});

test("HTML in a description or a reason shows as text, live, and the policy forbids any other way", async () => {
  const { page, complaints } = await visit(browser, told.console);
  await go(page, "Flags");
  const file = `${transom("export").toml}\n[flags.banner]\ndefault = false\ndescription = '${HTML}'\n`;
  writeFileSync(join(demo.home, "flags.toml"), file);
  transom("apply", "flags.toml", "--why", HTML);

  await page.getByText(HTML, { exact: true }).waitFor();
  assert.equal(await page.locator("main img").count(), 0);
  await go(page, "Audit log");
  await page.getByRole("listitem").getByText(HTML, { exact: true }).waitFor();
  assert.equal(await page.locator("main img").count(), 0);
  assert.deepEqual(complaints, []);
  await assert.rejects(page.evaluate(() => (document.body.innerHTML = "<p>")), /TrustedHTML/);
});

test("strategies stand side by side, a filter is a link, and the keyboard reads a chart", async () => {
  const { page } = await visit(browser, told.console);
  await go(page, "Compaction");
  const table = page.getByRole("group", { name: "Strategies" });
  const rows = /Summary[^]*Fresh window[^]*Tokens before[^]*Cache hits.*\s[\d.]+%[^]*Blind windows/;
  assert.match(await table.innerText(), rows);

  await page.getByLabel("Filter by model").selectOption({ index: 1 });
  const model = await page.getByLabel("Filter by model").inputValue();
  await page.reload();
  assert.equal(await page.getByLabel("Filter by model").inputValue(), model);

  await page.getByRole("group", { name: "Cost over time" }).press("ArrowLeft");
  await page.keyboard.press("ArrowLeft");
  assert.match(await page.getByRole("status").innerText(), /Fresh window\s+\d/);
  await show(page, "compaction?model=nobody-uses-this");
  await page.getByText("No reports in this time").waitFor();
});

test("no page is wider than a phone, in either theme", async () => {
  const phone = { viewport: { width: 360, height: 740 }, colorScheme: "dark" };
  const { page, complaints } = await visit(browser, told.console, phone);
  const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  for (const path of PAGES) {
    await show(page, path);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, path);
  }
  const dark = await ground();
  await button(page, "Switch to the light theme").click();
  await page.reload();
  await button(page, "Switch to the dark theme").waitFor();
  assert.notEqual(await ground(), dark);
  assert.deepEqual(complaints, []);
});
