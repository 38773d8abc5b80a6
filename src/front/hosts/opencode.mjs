// Has agentera check the plan files that OpenCode writes. Made by `agentera init --agent opencode`.
import { spawnSync } from "node:child_process";

const WRITING_TOOLS = ["write", "edit", "multiedit", "patch", "apply_patch"];

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Agentera = async ({ directory }) => {
  // Older versions of OpenCode give a tool's arguments only before it runs.
  const argsByCall = new Map();

  /** @type {(event: string, tool: string, args: unknown) => {objection?: string, advice?: string}} */
  const ask = (event, tool, args) => {
    const { status, stdout, stderr } = spawnSync("agentera", ["hook", "validate-artifact", "--host", "opencode"], {
      input: JSON.stringify({ event, cwd: directory, tool, args }),
      cwd: directory,
      encoding: "utf8",
    });
    if (status === 2) return { objection: stderr };
    return stdout ? { advice: JSON.parse(stdout).hookSpecificOutput.additionalContext } : {};
  };

  return {
    "tool.execute.before": async ({ tool, callID }, { args }) => {
      if (!WRITING_TOOLS.includes(tool)) return;
      const { objection } = ask("tool.execute.before", tool, args);
      if (objection) throw new Error(objection);
      argsByCall.set(callID, args);
    },
    "tool.execute.after": async ({ tool, callID, args }, output) => {
      if (!WRITING_TOOLS.includes(tool)) return;
      const { objection, advice } = ask("tool.execute.after", tool, args ?? argsByCall.get(callID));
      argsByCall.delete(callID);
      if (objection ?? advice) output.output += `\n\n${objection ?? advice}`;
    },
  };
};
