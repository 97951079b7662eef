import axe from "axe-core";
import type { Browser, Locator, Page } from "playwright-core";
import { test as base, expect, onTestFinished } from "vitest";
import { ADMIN_TOKEN, serverWith } from "../support/server.js";
import { launchChromium } from "./chromium.js";

export const PHONE = { width: 390, height: 844 };

let browser: Browser;

/** Vitest's own, with one browser for all the files that a worker runs. */
export const test = base.extend({
  chromium: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      // This build has the same engine, and opens a page at much less cost.
      browser = await launchChromium("chromium-headless-shell");
      await use(browser);
      await browser.close();
    },
    { scope: "worker", auto: true },
  ],
});

interface Visit {
  /** Who is signed in: an admin by default, and nobody with `null`. */
  as?: "viewer" | "approver" | "admin" | null;
  locale?: string;
  colorScheme?: "light" | "dark";
  viewport?: { width: number; height: number };
  /** Chromium logs an error for each failed request. Name those that the test means to cause, such as /409/. */
  expectedErrors?: RegExp;
}

/** A server and a scripted model, as from `serverWith`, and a way to open its console. */
export async function consoleWith(options: Parameters<typeof serverWith>[0] = {}) {
  const server = await serverWith(options);
  const tokens: Record<string, string> = { admin: ADMIN_TOKEN };

  async function tokenFor(role: string) {
    tokens[role] ??= (await server.admin("/keys", { body: { name: `test ${role}`, role } })).json.secret;
    return tokens[role]!;
  }

  /** The test fails if the page logs an error, throws, breaks its security policy or calls another origin. */
  async function open(path: string, { as = "admin", expectedErrors, ...settings }: Visit = {}): Promise<Page> {
    const viewport = { width: 1360, height: 900 };
    const context = await browser.newContext({
      baseURL: server.url,
      locale: "en-US",
      viewport,
      reducedMotion: "reduce",
      ...settings,
    });
    context.setDefaultTimeout(20_000);
    const page = await context.newPage();
    const problems: string[] = [];
    page.on("pageerror", (error) => problems.push(String(error)));
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    page.on("request", (request) => new URL(request.url()).origin !== server.url && problems.push(request.url()));
    await page.addInitScript(`addEventListener("securitypolicyviolation", (event) =>
      console.error("CSP violation:", event.violatedDirective, event.sourceFile))`);
    onTestFinished(async () => {
      await context.close();
      expect(problems.filter((problem) => !expectedErrors?.test(problem))).toEqual([]);
    });
    await page.goto(as ? `${path}#token=${await tokenFor(as)}` : path);
    await settled(page);
    return page;
  }

  /** Sends one user message through the gateway, and gives the completion. */
  async function chat(content: string, conversation = "c1") {
    const body = { model: "scripted", messages: [{ role: "user", content }] };
    return (await server.call("/v1/chat/completions", { body, headers: { "x-hulan-conversation": conversation } }))
      .json;
  }

  const blocks = async (text: string) => (await chat(text)).choices[0].finish_reason === "content_filter";

  return { ...server, open, chat, blocks, tokenFor };
}

export function press(within: Page | Locator, name: string): Promise<void> {
  return within.getByRole("button", { name, exact: true }).click();
}

/** Goes to a path as a link would, without the cost of loading the console again. */
export async function go(page: Page, path: string): Promise<void> {
  await page.evaluate(`history.pushState(null, "", ${JSON.stringify(path)}); new Promise(requestAnimationFrame)`);
  await settled(page);
}

/** Waits until the page has drawn, and nothing on it is loading. */
export async function settled(page: Page): Promise<void> {
  await page.locator("#root:has(main):not(:has([aria-busy=true]))").waitFor();
}

/** What axe finds serious or critical in the page as it is now. */
export async function seriousViolations(page: Page): Promise<string[]> {
  await settled(page);
  if (await page.evaluate("!window.axe")) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>(
    `axe.run({ resultTypes: ["violations"], preload: false })`,
  );
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 160)} ${node.failureSummary}`));
}
