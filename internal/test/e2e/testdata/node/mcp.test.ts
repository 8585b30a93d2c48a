// The official TypeScript client on `webagentd mcp`. TestRealClients starts the site and sets the environment.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ListRootsRequestSchema, type CallToolResult } from "@modelcontextprotocol/sdk/types.js";

const environment = process.env as Record<string, string>;
const { SITE: site, QUESTION: question, ANSWER: answer } = environment;

let root = process.cwd();
const client = new Client({ name: "test", version: "1" }, { capabilities: { roots: { listChanged: true } } });
client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(root).href }] }));
await client.connect(new StdioClientTransport({ command: "webagentd", args: ["mcp"], env: environment }));
after(() => client.close());

async function callTool(name: string, fields: Record<string, unknown>): Promise<{ text: string; isError: boolean }> {
  const { content, isError, structuredContent } = (await client.callTool({ name, arguments: fields })) as CallToolResult;
  assert.equal(structuredContent, undefined);
  assert.ok(content.length === 1 && content[0].type === "text");
  return { text: content[0].text, isError: isError === true };
}

test("lists six small tools with flat schemas", async () => {
  const toolList = await client.listTools();
  assert.deepEqual(toolList.tools.map(({ name }) => name).sort(), ["web_act", "web_explore", "web_fetch", "web_index", "web_recall", "web_search"]);
  assert.ok(Buffer.byteLength(JSON.stringify(toolList)) < 6800, "the tool list must stay under 7,000 bytes after every engine name is added");
  const act = toolList.tools.find(({ name }) => name === "web_act");
  assert.ok(Buffer.byteLength(JSON.stringify(act)) < 1200);
  const requiredItemKeys: Record<string, string[]> = { steps: ["action"], questions: ["query", "terms"] };
  for (const { inputSchema } of toolList.tools) {
    const properties = (inputSchema.properties ?? {}) as Record<string, { type: string; items?: { required?: string[] } }>;
    for (const [name, property] of Object.entries(properties)) {
      assert.match(property.type, /^(string|integer|boolean|array)$/);
      if (name in requiredItemKeys) {
        assert.deepEqual(property.items?.required, requiredItemKeys[name]);
      } else {
        assert.deepEqual(property.items, property.type === "array" ? { type: "string" } : undefined);
      }
    }
  }
});

test("calls every tool, with numbers as strings", async () => {
  const calls: [string, Record<string, unknown>][] = [
    ["web_fetch", { url: `${site}/guide`, maxChars: "2000", section: null }],
    ["web_search", { query: question, count: "3", read: "1", engine: "searxng" }],
    ["web_explore", { query: question }],
    ["web_explore", { questions: [question, { query: question, terms: ["kettle"] }], terms: "boil, one litre" }],
    ["web_recall", { query: "kettle boil litre" }],
  ];
  for (const [name, fields] of calls) {
    const { text, isError } = await callTool(name, fields);
    assert.ok(!isError && text.startsWith("[Untrusted web content"), `${name}: ${text}`);
    assert.ok(text.includes(answer) && text.includes(`${site}/guide`), `${name}: ${text}`);
  }
});

test("receives an image after its text", async () => {
  const url = `${site}/red.png`;
  const { content } = (await client.callTool({ name: "web_fetch", arguments: { url } })) as CallToolResult;
  const data = Buffer.from(await (await fetch(url)).arrayBuffer()).toString("base64");
  assert.deepEqual(content.slice(1), [{ type: "image", mimeType: "image/png", data }]);
});

test("receives progress notifications", async () => {
  // The client drops progress that arrives together with the result, so this call never has a result.
  const controller = new AbortController();
  const stalledCall = { name: "web_explore", arguments: { query: `read ${site}/stall` } };
  await assert.rejects(client.callTool(stalledCall, undefined, { signal: controller.signal, onprogress: () => controller.abort("progress received") }), /progress received/);
});

test("takes the project from the roots, and follows a change", async () => {
  root = resolve("strict project");
  mkdirSync(`${root}/.webagentd`, { recursive: true });
  writeFileSync(`${root}/.webagentd/config.json`, JSON.stringify({ backends: { network: { denyHosts: [new URL(site).hostname] } } }));
  await client.sendRootsListChanged();
  const { text, isError } = await callTool("web_fetch", { url: `${site}/guide` });
  assert.ok(isError, text);
  assert.match(text, /^address_refused: .*\nhint: /);
});
