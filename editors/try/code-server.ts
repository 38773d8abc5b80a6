// VS Code with the packed extension: code-server, in headless Chromium.

import { execFileSync, spawn } from "node:child_process";
import { join } from "node:path";
import { chromium, type Page } from "playwright-core";
import { OUTPUT, type Project, REPOSITORY, waitFor, write } from "./project";

/** The network namespace is ours alone, so any port is free. */
const ADDRESS = "127.0.0.1:8080";
const OFFLINE = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
const SETTINGS = {
  "chat.disableAIFeatures": true,
  "files.autoSave": "off",
  "security.workspace.trust.startupPrompt": "always",
  "telemetry.telemetryLevel": "off",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

/** Opens the project's task list, and calls `use` with the window. */
export async function withVsCode(project: Project, use: (page: Page) => Promise<void>): Promise<void> {
  const env = { ...project.env, EXTENSIONS_GALLERY: "{}" };
  const data = join(project.home, "code-server");
  const args = [...OFFLINE, "--user-data-dir", data, "--extensions-dir", join(data, "extensions")];
  write(join(data, "User/settings.json"), JSON.stringify(SETTINGS));
  // VS Code takes its PATH from a login shell.
  write(join(project.home, ".profile"), `export PATH='${project.env.PATH}'\n`);
  const vsix = join(REPOSITORY, "editors/vscode/dist/agentera.vsix");
  execFileSync("code-server", [...args, "--install-extension", vsix], { env });

  const browser = await chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    // Chromium's sandbox does not start as root.
    chromiumSandbox: process.getuid?.() !== 0,
  });
  const page = await browser.newPage({ viewport: { width: 1100, height: 620 }, deviceScaleFactor: 2 });
  page.setDefaultTimeout(60_000);
  // The server ends with the process namespace.
  spawn("code-server", [...args, "--auth", "none", "--bind-addr", ADDRESS], { env, stdio: "ignore" }).unref();
  try {
    await waitFor("code-server", isListening);
    const payload = JSON.stringify([["openFile", `vscode-remote://${ADDRESS}${project.tasks}`]]);
    await page.goto(`http://${ADDRESS}/?${new URLSearchParams({ folder: project.root, payload })}`);
    await use(page);
  } catch (error) {
    await screenshot(page, "failure");
    throw error;
  } finally {
    await browser.close();
  }
}

async function isListening(): Promise<boolean> {
  const response = await fetch(`http://${ADDRESS}/healthz`).catch(() => undefined);
  return response?.ok ?? false;
}

export async function screenshot(page: Page, name: string): Promise<void> {
  await page.screenshot({ path: join(OUTPUT, `vscode-${name}.png`), animations: "disabled" });
}

/** Types into the box that opens files, runs commands (`>`) and goes to lines (`:`), and takes the item with this label. */
export async function quickOpen(page: Page, text: string, label: string): Promise<void> {
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(text);
  await page.locator(".quick-input-list .monaco-list-row.focused", { hasText: label }).waitFor();
  await page.keyboard.press("Enter");
}
