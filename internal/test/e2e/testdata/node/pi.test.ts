// The real Pi, offline, with the installed extension and a scripted model on loopback.
// TestRealClients starts the site and sets the environment.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { after, test } from "node:test";
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";

const { HOME: home, SITE: site, QUESTION: question, ANSWER: answer } = process.env as Record<string, string>;
const agentDirectory = `${home}/.pi/agent`;

/** The tool call that the scripted model sends once, before it ends its turn. */
let toolCall = { name: "web_explore", arguments: JSON.stringify({ query: question }) };
let lastToolResult = "";
const modelServer = createServer(async (request, response) => {
  const { messages } = (await json(request)) as { messages: { role: string; content: string }[] };
  lastToolResult = messages.at(-1)?.role === "tool" ? messages.at(-1)!.content : "";
  const call = { index: 0, id: "1", type: "function", function: toolCall };
  const choice = lastToolResult ? { delta: { content: "Done." }, finish_reason: "stop" } : { delta: { tool_calls: [call] }, finish_reason: "tool_calls" };
  response.setHeader("Content-Type", "text/event-stream").end(`data: ${JSON.stringify({ choices: [choice] })}\n\ndata: [DONE]\n\n`);
});
await once(modelServer.listen(0, "127.0.0.1"), "listening");

execFileSync("webagentd", ["install", "pi"]);
const baseUrl = `http://127.0.0.1:${(modelServer.address() as AddressInfo).port}`;
writeFileSync(`${agentDirectory}/models.json`, JSON.stringify({ providers: { local: { baseUrl, api: "openai-completions", apiKey: "none", models: [{ id: "scripted" }] } } }));
const pi = spawn(process.execPath, [`${import.meta.dirname}/node_modules/.bin/pi`, "--offline", "--mode", "rpc", "--no-session", "--model", "local/scripted"], {
  stdio: ["pipe", "pipe", "inherit"],
  env: { ...process.env, BRAVE_API_KEY: "only-in-pi" },
});
const lines = createInterface({ input: pi.stdout })[Symbol.asyncIterator]();
after(async () => {
  pi.kill();
  modelServer.close().closeAllConnections();
  await once(pi, "exit");
});

interface RPCEvent {
  type: string;
  id?: string;
  method?: string;
  message?: string;
  options?: string[];
  result?: { content: { type: string; mimeType?: string; data?: string }[]; details: { transcript: string; verbose: string } };
}

function sendMessage(message: object): void {
  pi.stdin.write(`${JSON.stringify(message)}\n`);
}

async function waitForEvent(type: string): Promise<RPCEvent> {
  for (;;) {
    const line = await lines.next();
    assert.ok(!line.done, `Pi exited before ${type}`);
    const event = JSON.parse(line.value) as RPCEvent;
    if (event.type === type) return event;
  }
}

/** Runs /web-agent with words and returns its notification. Each of answers is the text for one prompt, or the prefix of the option to select. */
async function runCommand(words: string, ...answers: string[]): Promise<string> {
  sendMessage({ type: "prompt", message: `/web-agent ${words}` });
  for (;;) {
    const { id, method, message, options } = await waitForEvent("extension_ui_request");
    if (method === "notify") return message ?? "";
    const input = answers.shift() ?? assert.fail(`no answer remains for a prompt with the options ${options}`);
    const value = options ? options.find((option) => option.startsWith(input)) : input;
    sendMessage({ type: "extension_ui_response", id, value: value ?? assert.fail(`no ${input} among ${options}`) });
  }
}

async function runExplore(): Promise<string> {
  sendMessage({ type: "prompt", message: "Look it up." });
  const { result } = await waitForEvent("tool_execution_end");
  await waitForEvent("agent_settled");
  assert.ok(lastToolResult.startsWith("[Untrusted web content") && lastToolResult.includes(answer), lastToolResult);
  return result!.details.transcript;
}

const timeout = 120_000;

test("the model receives the findings, and the transcript follows the display mode", { timeout }, async () => {
  assert.match(await runExplore(), /^\d+ findings? from 1 source.*\n$/);
  await runCommand("mode preview");
  execFileSync("webagentd", ["stop"]);
  assert.ok((await runExplore()).includes(answer));
});

test("web_fetch returns an image to Pi", { timeout }, async () => {
  toolCall = { name: "web_fetch", arguments: JSON.stringify({ url: `${site}/red.png` }) };
  sendMessage({ type: "prompt", message: "Look at it." });
  const { result } = await waitForEvent("tool_execution_end");
  await waitForEvent("agent_settled");
  const image = result!.content.find(({ type }) => type === "image");
  assert.equal(image?.mimeType, "image/png");
  assert.equal(Buffer.from(image.data!, "base64").toString("latin1", 1, 4), "PNG");
  assert.match(lastToolResult, /8 by 8 pixels/);
});

test("web_index indexes a site, which web_explore then searches", { timeout }, async () => {
  for (const [name, fields, expected] of [
    ["web_index", { url: `${site}/guide`, wait: true, maxPages: 1 }, /"pages":1/],
    ["web_explore", { query: "kettle boil litre", sites: [`${site}/guide`] }, /The index of/],
  ] as const) {
    toolCall = { name, arguments: JSON.stringify(fields) };
    sendMessage({ type: "prompt", message: "Use the site." });
    const { result } = await waitForEvent("tool_execution_end");
    await waitForEvent("agent_settled");
    assert.match(JSON.stringify(result!.content).replaceAll("\\", ""), expected);
  }
});

test("web_act opens a page in a session", { timeout }, async () => {
  toolCall = { name: "web_act", arguments: JSON.stringify({ url: `${site}/guide`, steps: [{ action: "wait", target: "kettle" }] }) };
  sendMessage({ type: "prompt", message: "Open the guide." });
  const { result } = await waitForEvent("tool_execution_end");
  await waitForEvent("agent_settled");
  assert.match(JSON.stringify(result!.content), /Untrusted web content.*Session \w+ .*kettle/);
  assert.doesNotMatch(JSON.stringify(result!.content), /failed/);
});

test("web_explore and web_fetch read the project's packages", { timeout }, async () => {
  mkdirSync("node_modules/poolkit", { recursive: true });
  writeFileSync("node_modules/poolkit/package.json", JSON.stringify({ name: "poolkit", version: "1.2.3" }));
  writeFileSync("node_modules/poolkit/index.d.ts", "/** The default idle timeout is 45 seconds. */\nexport const idleTimeout: number;\n");
  for (const [name, fields] of [
    ["web_explore", { query: "What is the default idle timeout?", packages: ["poolkit"] }],
    ["web_fetch", { url: "npm:poolkit", section: "idleTimeout" }],
  ] as const) {
    toolCall = { name, arguments: JSON.stringify(fields) };
    sendMessage({ type: "prompt", message: "Read the package." });
    const { result } = await waitForEvent("tool_execution_end");
    await waitForEvent("agent_settled");
    assert.match(JSON.stringify(result!.content), /npm:poolkit@1\.2\.3\/index\.d\.ts.*45 seconds/);
  }
});

test("show and doctor print the daemon's text, with Pi's variables", { timeout }, async () => {
  const showOutput = await runCommand("show");
  assert.match(showOutput, /searxng[^]*BRAVE_API_KEY/);
  assert.doesNotMatch(showOutput, /only-in-pi/);
  assert.match(await runCommand("doctor"), /search backend: searxng ok/);
  assert.match(await runCommand("mode loud"), /loud/);
  assert.match(await runCommand("frobnicate"), /Usage/);
});

test("settings and reset write the project's file, which needs no further approval", { timeout }, async () => {
  const readProjectFile = (): string => readFileSync(".webagentd/config.json", "utf8");
  await runCommand("settings", "project", "Fetch provider", "firecrawl", "Firecrawl URL", "http://127.0.0.1:9", "Save");
  assert.deepEqual(JSON.parse(readProjectFile()).backends, { fetch: { provider: "firecrawl", baseUrl: "http://127.0.0.1:9" } });
  assert.equal(JSON.parse(execFileSync("webagentd", ["show", "--json"], { encoding: "utf8" })).trust, "trusted");
  await runCommand("reset project");
  assert.doesNotMatch(readProjectFile(), /firecrawl/);
});

test("the transcript fits a narrow terminal in any script", async () => {
  let tool: ToolDefinition | undefined;
  const { default: loadExtension } = await import(`${agentDirectory}/extensions/webagentd.ts`);
  loadExtension({ registerTool: (definition: ToolDefinition) => (tool = definition), registerCommand() {} });
  const { visibleWidth } = await import("@earendil-works/pi-tui");
  const transcript = "plain words, then やかんで水を沸かすには四分かかります 🫖🫖🫖🫖🫖🫖🫖\n\thttp://example.com/a/long/address";
  const theme = { fg: (_color: string, text: string) => text };
  const renderedLines = tool!.renderResult!({ content: [], details: { transcript } }, { expanded: false, isPartial: false }, theme as never, {} as never).render(11);
  assert.deepEqual(renderedLines.filter((line) => visibleWidth(line) > 11), []);
  assert.equal(renderedLines.join("").replace(/\s/g, ""), transcript.replace(/\s/g, ""));
});
