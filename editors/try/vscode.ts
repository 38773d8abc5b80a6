// What the extension must do in VS Code.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { quickOpen, screenshot, withVsCode } from "./code-server";
import {
  FINDING,
  FINDING_LINE,
  FIX,
  HINT,
  type Project,
  read,
  snippet,
  waitFor,
  waitForFixOnDisk,
  write,
} from "./project";

const SQUIGGLE = ".squiggly-warning";

export async function tryVsCode(project: Project): Promise<void> {
  const settings = join(project.root, ".vscode/settings.json");
  const oldProgram = join(project.root, "old-agentera");
  write(oldProgram, '#!/bin/sh\ntouch "$0.ran"\necho agentera 0.1.0\n', 0o755);
  write(settings, JSON.stringify({ "agentera.path": "./old-agentera" }));
  const staleTasks = read(project.tasks);

  await withVsCode(project, async (page) => {
    const trust = page.getByRole("button", { name: "Yes, I trust the authors" });
    await trust.waitFor();
    // No event says that nothing was started.
    await sleep(5000);
    assert(!existsSync(`${oldProgram}.ran`), "a workspace that is not trusted chose the program");
    await trust.click();
    await seeMessage(page, "is too old: version 0.1.0", "too-old");

    write(settings, JSON.stringify({ "agentera.path": "./no-agentera" }));
    await seeMessage(page, "Cannot find ./no-agentera", "missing");

    write(settings, snippet("VS Code", "json"));
    await applyFix(page);
    await page.keyboard.press("Control+S");
    await waitForFixOnDisk(project);

    // The manual's settings fix a file as it is saved, here by a server that was restarted.
    await quickOpen(page, ">agentera: Restart Server", "Restart Server");
    write(project.tasks, staleTasks);
    await page.locator(SQUIGGLE).waitFor();
    await page.keyboard.press("Control+S");
    await waitForFixOnDisk(project);
  });
}

async function seeMessage(page: Page, text: string, name: string): Promise<void> {
  await page.locator(".notification-toast", { hasText: text }).waitFor();
  await screenshot(page, name);
  await quickOpen(page, ">Notifications: Clear All Notifications", "Clear All");
}

async function applyFix(page: Page): Promise<void> {
  await page.locator(SQUIGGLE).waitFor();
  const lines = page.locator(".editor-instance .view-lines");
  // The editor draws a space as a no-break space.
  await waitFor("a hint", async () => (await lines.innerText()).replaceAll("\u00a0", " ").includes(HINT));
  await quickOpen(page, `:${FINDING_LINE}:38`, `line ${FINDING_LINE}`);
  await quickOpen(page, ">Show or Focus Hover", "Show or Focus Hover");
  await page.locator(".monaco-hover", { hasText: FINDING }).waitFor();
  await screenshot(page, "finding");

  await page.keyboard.press("Escape");
  await page.keyboard.press("Control+.");
  await page.locator(".action-widget .monaco-list-row.focused", { hasText: FIX }).waitFor();
  await screenshot(page, "fix");
  await page.keyboard.press("Enter");
  await page.locator(SQUIGGLE).waitFor({ state: "detached" });
}
