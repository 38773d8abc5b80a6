// Bundles the extension into one file, and collects the licences that have to be packed with it.

import { execSync } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});

/** @param {string} folder */
function noticeOf(folder) {
  const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  if (licence === undefined) {
    throw new Error(`${name} is in the bundle, but has no licence file`);
  }
  return `${name} ${version}\n\n${readFileSync(join(folder, licence), "utf8").trim()}\n`;
}

// npm is asked, and not the bundler, because a package such as minimatch comes with its dependencies bundled in.
/** @type {{ path: string }[]} */
const packages = JSON.parse(execSync('npm query ".workspace .prod"', { encoding: "utf8" }));
const notices = packages.map(({ path }) => noticeOf(path)).sort();
writeFileSync("THIRD-PARTY-LICENSES", notices.join(`\n${"-".repeat(80)}\n\n`));
copyFileSync("../../LICENSE", "LICENSE");
