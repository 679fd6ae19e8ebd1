// MCP launcher, format 2. Written by `migrate`, which keeps it current: do not edit it.
//
// Claude Code ignores `cwd` and `envFile`, and has no variable for the project root.
// A server that needs one of them starts through this file, with these arguments:
//
//     migrate:SERVER: [OPTION]... [NAME=VALUE]... -- COMMAND [ARGUMENT]...
//
//     --cwd=DIR       Start the server in DIR.
//     --envfile=FILE  Set the variables in FILE, which is read as data and never run.
//     --keep=NAME     Do not let FILE change NAME.
//     --no-root       Resolve paths from the current folder, and not from the root.
//
// In any argument, @ROOT@ is the project root, @HOME@ the home folder and @AT@ an @.

"use strict";

const { spawn } = require("child_process");
const fs = require("fs");
const os = require("os");
const path = require("path");

// Text in any of the three kinds of quotes. A quote after a backslash does not end it.
const QUOTED = /"(?:\\[^]|[^"\\])*"|'(?:\\[^]|[^'\\])*'|`(?:\\[^]|[^`\\])*`/
  .source;
// NAME=VALUE or NAME: VALUE. A value that is quoted as a whole may span lines.
const NAME = /^[^\S\n]*(?:export [^\S\n]*)?(\w[\w.-]*)[^\S\n]*[=:][^\S\n]*/
  .source;
const VALUE = "((?:" + QUOTED + ")[^\\S\\n]*(?:#[^\\n]*)?$|[^\\n]*)";
const SETTING = new RegExp(NAME + VALUE, "gm");
const BEFORE_COMMENT = new RegExp("^(?:" + QUOTED + "|[^#\"'`])*(?=#)");

const tagPosition = process.argv.findIndex((word) =>
  word.startsWith("migrate:"),
);
const tag = process.argv[tagPosition];

function fail(...message) {
  console.error(tag, message.join(" "));
  process.exit(1);
}

function isFile(file) {
  return fs.existsSync(file) && fs.statSync(file).isFile();
}

// The folder itself, then each one above it.
function foldersFrom(folder) {
  const parent = path.dirname(folder);
  return parent === folder ? [folder] : [folder, ...foldersFrom(parent)];
}

// The nearest folder whose .mcp.json holds this entry; for a private entry, the repository.
function findRoot() {
  const folders = foldersFrom(process.cwd());
  const holdsEntry = (folder) => {
    const config = path.join(folder, ".mcp.json");
    return isFile(config) && fs.readFileSync(config).includes(tag);
  };
  const isRepository = (folder) => fs.existsSync(path.join(folder, ".git"));
  return folders.find(holdsEntry) || folders.find(isRepository) || folders[0];
}

// A git worktree lacks the ignored files, so the main checkout's copy stands in.
function findEnvFile(file) {
  if (fs.existsSync(file)) return file;
  for (const folder of foldersFrom(path.resolve(file, ".."))) {
    const dotGit = path.join(folder, ".git");
    if (!isFile(dotGit)) continue;
    const link = fs.readFileSync(dotGit, "utf8").trim();
    const worktree = link.match(/^gitdir: (.*\/)\.git\/worktrees\/[^/]+$/);
    if (!worktree) continue;
    const copy = path.resolve(folder, worktree[1], path.relative(folder, file));
    return fs.existsSync(copy) ? copy : null;
  }
  return null;
}

// The syntax is that of VS Code's `envFile`. Nothing is expanded.
function parseEnvFile(text) {
  const variables = {};
  for (const [, name, written] of text
    .replace(/\r\n?/g, "\n")
    .matchAll(SETTING)) {
    const beforeComment = written.match(BEFORE_COMMENT);
    let value = (beforeComment ? beforeComment[0] : written).trim();
    if (/^(["'`])[^]*\1$/.test(value)) {
      if (value[0] === '"')
        value = value.replace(/\\n/g, "\n").replace(/\\r/g, "\r");
      value = value.slice(1, -1);
    }
    variables[name] = value;
  }
  return variables;
}

// First quotes the argument for the program, then hides cmd.exe's own syntax with carets.
function quoteForCmd(argument) {
  const escaped = argument.replace(/(\\*)("|$)/g, "$1$1$2$2");
  return ('"' + escaped + '"').replace(/["%!^&|<>()]/g, "^$&");
}

// Node looks only for .exe files, and only cmd.exe runs a batch file such as npx.cmd.
function spawnOnWindows(command, args) {
  const folders = /[\\/]/.test(command)
    ? ["."]
    : (process.env.PATH || "").split(";");
  const endings = /\.(exe|cmd|bat)$/i.test(command)
    ? [""]
    : [".exe", ".cmd", ".bat"];
  const program = folders
    .flatMap((folder) =>
      endings.map((ending) => path.resolve(folder, command + ending)),
    )
    .find(isFile);
  if (!program || /\.exe$/i.test(program)) {
    return spawn(program || command, args, { stdio: "inherit" });
  }
  const line =
    '/d /s /c ""' + program + '" ' + args.map(quoteForCmd).join(" ") + '"';
  return spawn(process.env.ComSpec, [line], {
    stdio: "inherit",
    windowsVerbatimArguments: true,
  });
}

// If this process is killed, the watcher's input closes and it kills the server.
// On Windows Node does that itself.
function spawnWithWatcher(command, args) {
  const server = spawn(command, args, { stdio: "inherit" });
  if (server.pid) {
    const script = 'trap "" INT TERM HUP; read line || kill -9 ' + server.pid;
    const watcher = spawn("/bin/sh", ["-c", script]);
    server.on("exit", () => watcher.kill("SIGKILL"));
  }
  return server;
}

// Node cannot replace itself with the server, so it passes on signals and the way it ends.
function start(command, args) {
  const spawnServer =
    process.platform === "win32" ? spawnOnWindows : spawnWithWatcher;
  const server = spawnServer(command, args);
  server.on("error", (error) => {
    if (error.code !== "ENOENT") fail("cannot start:", error.message);
    fail("the command", command, "is missing in", process.cwd(), "and on PATH");
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]) {
    process.on(signal, () => server.kill(signal));
  }
  server.on("exit", (code, signal) => {
    process.exitCode = signal ? 1 : code;
    if (signal && process.platform !== "win32") {
      process.removeAllListeners(signal);
      process.once("beforeExit", () => process.kill(process.pid, signal));
    }
  });
}

function main() {
  const marks = { "@ROOT@": findRoot(), "@HOME@": os.homedir(), "@AT@": "@" };
  const fill = (mark) => marks[mark].split(path.sep).join("/");
  const words = process.argv
    .slice(tagPosition + 1)
    .map((word) => word.replace(/@(ROOT|HOME|AT)@/g, fill));
  const options = words.slice(0, words.indexOf("--"));
  const [command, ...args] = words.slice(options.length + 1);

  let directory = ".";
  let envFile = "";
  const ownVariables = {};
  for (const option of options) {
    const [name, value] = option.split(/=(.*)/s);
    if (name === "--cwd") directory = value;
    else if (name === "--envfile") envFile = value;
    else if (name === "--keep" && value in process.env)
      ownVariables[value] = process.env[value];
    else if (!name.startsWith("-")) ownVariables[name] = value;
  }

  if (!options.includes("--no-root")) process.chdir(marks["@ROOT@"]);
  if (envFile) {
    const found = findEnvFile(envFile);
    if (!found) fail("the env file", envFile, "is missing in", process.cwd());
    Object.assign(process.env, parseEnvFile(fs.readFileSync(found, "utf8")));
  }
  Object.assign(process.env, ownVariables);
  if (!fs.existsSync(directory))
    fail("the directory", directory, "is missing in", process.cwd());
  process.chdir(directory);
  process.env.PWD = process.cwd();
  start(command, args);
}

try {
  main();
} catch (error) {
  fail("cannot start:", error.message);
}
