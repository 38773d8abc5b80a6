// Neovim and Helix, in tmux.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { FINDING, FIX, HINT, OUTPUT, type Project, snippet, waitFor, waitForFixOnDisk, write } from "./project";

interface Editor {
  program: string;
  /** The keys that open the menu of code actions. */
  openActions: string[];
  /** The keys that choose its first item. */
  chooseFirst: string[];
}

export async function tryNeovim(project: Project): Promise<void> {
  write(join(project.home, ".config/nvim/init.lua"), snippet("Neovim", "lua"));
  await applyFix(project, { program: "nvim", openActions: ["gra"], chooseFirst: ["1", "Enter"] });
}

export async function tryHelix(project: Project): Promise<void> {
  write(join(project.home, ".config/helix/languages.toml"), snippet("Helix", "toml"));
  write(join(project.home, ".config/helix/config.toml"), "editor.lsp.display-inlay-hints = true\n");
  await applyFix(project, { program: "hx", openActions: ["Space", "a"], chooseFirst: ["Enter"] });
}

async function applyFix(project: Project, { program, openActions, chooseFirst }: Editor): Promise<void> {
  const screens: string[] = [];

  function tmux(...args: string[]): string {
    const options = { cwd: project.root, env: project.env, encoding: "utf8" } as const;
    return execFileSync("tmux", ["-S", join(project.home, "tmux"), ...args], options);
  }

  function screen(): string {
    return tmux("capture-pane", "-p");
  }

  async function see(text: string): Promise<void> {
    try {
      await waitFor(`"${text}" on the screen`, () => screen().includes(text));
    } finally {
      screens.push(screen());
      write(join(OUTPUT, `${program}.txt`), screens.join("\n"));
    }
  }

  tmux("new-session", "-d", "-x", "180", "-y", "24", program, project.tasks);
  try {
    await see(HINT);
    // Both editors go to the next diagnostic with these keys.
    tmux("send-keys", "]d");
    await see(FINDING);
    tmux("send-keys", ...openActions);
    await see(FIX);
    tmux("send-keys", ...chooseFirst);
    await see("(FR-004)");
    await waitFor("the finding to go", () => !screen().includes(FINDING));
    tmux("send-keys", ":w", "Enter");
    await waitForFixOnDisk(project);
  } finally {
    tmux("kill-server");
  }
}
