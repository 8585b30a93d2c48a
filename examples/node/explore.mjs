// Sends QUESTION to /v1/explore and prints its progress and findings, with no dependencies.
// Usage: node explore.mjs QUESTION
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";

/** @typedef {{ findings: { text: string, url: string }[], caveats: string[] }} Reply */
/** @typedef {{ progress?: string, result?: Reply, error?: { message: string, hint: string } }} Event */

const socketPath = join(process.env.WEBAGENTD_HOME || `/tmp/webagentd-${process.getuid?.()}`, "webagentd.sock");

/**
 * @param {string} query
 * @returns {Promise<Reply>}
 */
async function sendExplore(query) {
  const httpRequest = request({ socketPath, method: "POST", path: "/v1/explore", headers: { Accept: "application/x-ndjson" } });
  httpRequest.end(JSON.stringify({ query, project: process.cwd() }));
  const [response] = await once(httpRequest, "response");
  for await (const line of createInterface({ input: response })) {
    /** @type {Event} */
    const { progress, result, error } = JSON.parse(line);
    if (error) throw new Error(`${error.message} (${error.hint})`);
    if (result) return result;
    process.stderr.write(`${progress}\n`);
  }
  throw new Error("the daemon closed the connection without a reply");
}

execFileSync("webagentd", ["status"]); // starts the daemon if it is not running
const { findings, caveats } = await sendExplore(process.argv.slice(2).join(" "));
for (const { text, url } of findings) process.stdout.write(`${url}\n${text}\n\n`);
for (const caveat of caveats) process.stdout.write(`caveat: ${caveat}\n`);
