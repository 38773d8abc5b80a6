// Started by `run`, inside its namespaces.

import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createProject } from "./project";
import { tryHelix, tryNeovim } from "./terminal";
import { tryVsCode } from "./vscode";

const EDITORS = new Map([
  ["vscode", tryVsCode],
  ["neovim", tryNeovim],
  ["helix", tryHelix],
]);

const [binary = "", ...chosen] = process.argv.slice(2);
for (const name of chosen.length > 0 ? chosen : EDITORS.keys()) {
  const home = mkdtempSync(join(tmpdir(), "agentera-"));
  try {
    const tryEditor = EDITORS.get(name);
    if (tryEditor === undefined) {
      throw new Error(`choose from ${[...EDITORS.keys()].join(", ")}`);
    }
    await tryEditor(createProject(home, binary));
    console.log(`${name}: showed the finding, and applied its fix`);
  } catch (error) {
    console.error(`${name}: FAILED:`, error);
    process.exitCode = 1;
  }
}
