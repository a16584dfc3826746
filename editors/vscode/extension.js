// Starts `ruledsl lsp` for .rules files.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

async function start() {
  const command = vscode.workspace.getConfiguration("ruledsl").get("path");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "ruledsl" }));
  client = new LanguageClient("ruledsl", "ruledsl", { command, args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(
      `Could not start "${command} lsp". Install ruledsl with its "lsp" extra, and set "ruledsl.path" to the program.`,
    );
  }
}

exports.activate = (context) => {
  // A folder's own settings can name the program, so it runs only once the folder is trusted.
  if (vscode.workspace.isTrusted) return start();
  context.subscriptions.push(vscode.workspace.onDidGrantWorkspaceTrust(start));
};

exports.deactivate = () => (client?.isRunning() ? client.stop() : undefined);
