// Finds out whether a program can be the language server.

import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** The first release that has `agentera server`. */
const OLDEST_VERSION = "0.2.0";
const TIMEOUT_MS = 10_000;

export interface Program {
  command: string;
  cwd: string | undefined;
}

/** Says what is wrong with the program and what to do about it, or nothing if it can serve. */
export async function faultOf({ command, cwd }: Program): Promise<string | undefined> {
  const name = command === "agentera" ? "agentera on the PATH" : command;
  const remedy = `Install agentera ${OLDEST_VERSION} or later, or name it in the setting agentera.path.`;

  let output: string;
  try {
    output = (await promisify(execFile)(command, ["--version"], { cwd, timeout: TIMEOUT_MS })).stdout;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") {
      return `Cannot find ${name}. ${remedy}`;
    }
    return `Cannot run ${name} (${message.trim()}). ${remedy}`;
  }

  const version = output.match(/^agentera (\d+\.\d+\.\d+)/)?.[1];
  if (version === undefined) {
    return `${name} is another program: its version does not start with "agentera". ${remedy}`;
  }
  if (version.localeCompare(OLDEST_VERSION, "en", { numeric: true }) < 0) {
    return `${name} is too old: version ${version} has no language server. ${remedy}`;
  }
  return undefined;
}
