// Runs agentera on the plan files that OpenCode writes. Written by `agentera init --agent opencode`.
import { spawnSync } from "node:child_process";

const WRITING_TOOLS = ["write", "edit", "multiedit", "patch", "apply_patch"];

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Agentera = async ({ directory }) => {
  /** @type {Map<string, unknown>} Older versions of OpenCode pass a tool's arguments only before it runs. */
  const argsByCall = new Map();
  /** @type {Map<string | undefined, string | undefined>} The system prompt is rebuilt for every request. */
  const statusBySession = new Map();
  /** @type {Map<string, string | undefined>} The errors after the last shell command, which are not repeated. */
  const errorsBySession = new Map();

  /**
   * If agentera is not installed, the result is empty and the agent's work goes on.
   * @type {(event: string, tool?: string, args?: unknown) => {errors?: string, context?: string}}
   */
  const runHook = (event, tool, args) => {
    const { status, stdout, stderr } = spawnSync("agentera", ["hook", "validate-artifact", "--host", "opencode"], {
      input: JSON.stringify({ event, cwd: directory, tool, args }),
      cwd: directory,
      encoding: "utf8",
    });
    if (status === 2) return { errors: stderr };
    if (stderr) console.error(stderr.trimEnd());
    return stdout ? { context: JSON.parse(stdout).hookSpecificOutput.additionalContext } : {};
  };

  return {
    event: async ({ event }) => {
      if (event.type !== "session.compacted") return;
      statusBySession.delete(event.properties.sessionID);
      errorsBySession.delete(event.properties.sessionID);
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!statusBySession.has(sessionID)) statusBySession.set(sessionID, runHook("SessionStart").context);
      const status = statusBySession.get(sessionID);
      // Each entry becomes a system message, and some model servers refuse a request that has two.
      if (status) system[0] = system[0] ? `${system[0]}\n\n${status}` : status;
    },
    "tool.execute.before": async ({ tool, callID }, { args }) => {
      if (!WRITING_TOOLS.includes(tool)) return;
      const { errors } = runHook("tool.execute.before", tool, args);
      if (errors) throw new Error(errors);
      argsByCall.set(callID, args);
    },
    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      if (WRITING_TOOLS.includes(tool)) {
        const { errors, context } = runHook("tool.execute.after", tool, args ?? argsByCall.get(callID));
        argsByCall.delete(callID);
        if (errors ?? context) result.output += `\n\n${errors ?? context}`;
      } else if (tool === "bash") {
        // A plugin cannot block the end of a turn, so the whole project is checked after each shell command instead.
        const { errors } = runHook("Stop");
        if (errors && errors !== errorsBySession.get(sessionID)) result.output += `\n\n${errors}`;
        errorsBySession.set(sessionID, errors);
      }
    },
  };
};
