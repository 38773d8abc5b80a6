// A scratch project with one finding, and a scratch home for the editor that opens it.

import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** `run` starts this program in `editors/`. */
export const REPOSITORY = resolve("..");
export const OUTPUT = resolve("try/dist");

export const FINDING = "task T003 cites FR-003, but that requirement is FR-004 now";
export const FINDING_LINE = 10;
export const FIX = "Replace FR-003 with FR-004";
export const HINT = "waits on T002";

const PATIENCE_MS = 60_000;

export interface Project {
  root: string;
  home: string;
  tasks: string;
  /** The text that `tasks` must have after the fix. */
  fixedTasks: string;
  /** Has the binary on its `PATH`, and none of the user's settings. */
  env: NodeJS.ProcessEnv;
}

/** The walk-through's feature, after a new requirement has taken the number of one that a task cites. */
export function createProject(home: string, binary: string): Project {
  const root = join(home, "lockers");
  const bin = join(home, "bin");
  const env = { HOME: home, LANG: "C.UTF-8", PATH: bin + delimiter + process.env.PATH };
  cpSync(join(REPOSITORY, "fixtures/examples/walkthrough"), root, { recursive: true });
  mkdirSync(bin);
  symlinkSync(binary, join(bin, "agentera"));

  write(join(home, ".gitconfig"), "[user]\nname = Tester\nemail = tester@example.com\n");
  execFileSync("sh", ["-c", "git init -q -b main && git add . && git commit -qm Plan"], { cwd: root, env });
  const spec = join(root, "specs/001-lockers/spec.md");
  write(spec, read(spec).replace("FR-003", "FR-004"));
  appendFileSync(spec, "- **FR-003**: The locker MUST send a reminder\n");

  const tasks = join(root, "specs/001-lockers/tasks.md");
  return { root, home, tasks, fixedTasks: read(tasks).replace("FR-003", "FR-004"), env };
}

/** The first block in this language under a heading of the manual, so that what users copy is what is run. */
export function snippet(heading: string, language: string): string {
  const section = read(join(REPOSITORY, "docs/editors.md")).split(`\n## ${heading}\n`)[1]?.split("\n## ")[0];
  const block = section?.split(`\`\`\`${language}\n`)[1]?.split("```")[0];
  if (block === undefined) {
    throw new Error(`docs/editors.md has no ${language} block under "${heading}"`);
  }
  return block;
}

export async function waitFor(what: string, isThere: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await isThere())) {
    if (Date.now() > deadline) {
      throw new Error(`gave up waiting for ${what}`);
    }
    await sleep(200);
  }
}

export function waitForFixOnDisk(project: Project): Promise<void> {
  return waitFor("the fixed text on the disk", () => read(project.tasks) === project.fixedTasks);
}

export function read(path: string): string {
  return readFileSync(path, "utf8");
}

export function write(path: string, text: string, mode = 0o644): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode });
}
