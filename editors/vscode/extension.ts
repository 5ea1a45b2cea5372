// Starts `cagen lsp`, which does all the work.

import { type ExtensionContext, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  const files = workspace.createFileSystemWatcher("**/*.{sys,c,h}");
  const start = async (): Promise<void> => {
    await deactivate();
    const settings = workspace.getConfiguration("cagen");
    const server = { command: settings.get("path", "cagen"), args: ["lsp", ...settings.get<string[]>("arguments", [])] };
    client = new LanguageClient("cagen", server, {
      documentSelector: [{ language: "cagen" }],
      synchronize: { fileEvents: files },
    });
    await client.start();
  };
  context.subscriptions.push(
    files,
    workspace.onDidChangeConfiguration((change) => (change.affectsConfiguration("cagen") ? start() : undefined)),
  );
  await start();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) await client.stop();
}
