// Starts `agentera server`, which does all the work.

import { commands, type ExtensionContext, type LogOutputChannel, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { faultOf, type Program } from "./program";

const SETTING = "agentera.path";
const RESTART = "agentera.restart";

let client: LanguageClient | undefined;
/** Starts and stops take turns, so that two quick changes of the setting leave one server. */
let lastTurn = Promise.resolve();

export function activate(context: ExtensionContext): Promise<void> {
  const log = window.createOutputChannel("agentera", { log: true });
  context.subscriptions.push(
    log,
    commands.registerCommand(RESTART, () => restart(log)),
    workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration(SETTING)) {
        await restart(log);
      }
    }),
  );
  return restart(log);
}

export function deactivate(): Promise<void> {
  return lastTurn.then(stop);
}

function restart(log: LogOutputChannel): Promise<void> {
  // The client tells the user itself when it cannot start. A server that hangs must not prevent the next one.
  const stopped = lastTurn.then(stop).catch((error) => log.error(error));
  lastTurn = stopped.then(() => start(log)).catch((error) => log.error(error));
  return lastTurn;
}

async function stop(): Promise<void> {
  const old = client;
  client = undefined;
  await old?.dispose();
}

async function start(log: LogOutputChannel): Promise<void> {
  const program = chosenProgram();
  const fault = await faultOf(program);
  if (fault !== undefined) {
    log.error(fault);
    void showFault(fault);
    return;
  }
  client = new LanguageClient(
    "agentera",
    { command: program.command, args: ["server"], options: { cwd: program.cwd } },
    // The server knows which of these are its own, and says nothing about the others.
    { documentSelector: [{ scheme: "file", pattern: "**/*.{md,MD,yaml,yml,json}" }], outputChannel: log },
  );
  await client.start();
}

function chosenProgram(): Program {
  const command = workspace.getConfiguration().get<string>(SETTING) || "agentera";
  const folder = workspace.workspaceFolders?.find(({ uri }) => uri.scheme === "file");
  return { command, cwd: folder?.uri.fsPath };
}

async function showFault(fault: string): Promise<void> {
  const choice = await window.showErrorMessage(fault, "Open Setting", "Try Again");
  if (choice === "Open Setting") {
    await commands.executeCommand("workbench.action.openSettings", SETTING);
  } else if (choice === "Try Again") {
    await commands.executeCommand(RESTART);
  }
}
