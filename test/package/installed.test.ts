import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { startScriptedModel } from "../../src/testing/scripted-model.js";
import { commit, env, manifest, pack, ROOT, run, scratch, tool } from "./support.js";

const install = (project: string, ...packages: string[]) => run(project, "npm", "install", ...packages);
const versioned = (name: string) => `${name}@${manifest.devDependencies[name]}`;

function emptyProject(): string {
  const project = scratch();
  writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module" }));
  return project;
}

describe("installed from a git URL", () => {
  const [origin, project] = [scratch(), emptyProject()];
  beforeAll(async () => void (await install(project, await commit(origin))));

  // Whatever is shown below of the tarball therefore holds for this install too.
  test("builds itself into the files of the tarball", async () => {
    const { files } = await pack(origin);
    const installed = join(project, "node_modules/hulan");
    const isSame = (file: string) => readFileSync(join(installed, file)).equals(readFileSync(join(ROOT, file)));
    expect(files.filter((file) => !isSame(file))).toEqual([]);
  });

  test("writes a preset that passes its tests", () => expectWorkingPreset(project));
});

async function expectWorkingPreset(project: string) {
  // A folder of its own, since the server would follow the policy.
  const folder = mkdtempSync(join(project, "preset-"));
  const hulan = (...args: string[]) => run(folder, "npx", "--no", "hulan", ...args);
  await hulan("init", "--preset", "coding");
  expect(await hulan("test")).toContain("none failed");
}

describe("installed from npm pack", () => {
  const [origin, project] = [scratch(), emptyProject()];

  /** Compiles programs of project/, and gives the errors in them and in hulan's declarations. Others' are theirs. */
  async function compile(...files: string[]) {
    const options = ["--strict", "--module", "nodenext", "--target", "es2023", "--types", "node"];
    const printed = await run(project, tool("tsc"), ...options, "--skipLibCheck", "false", ...files).catch((error) => {
      expect(error.stdout, error.message).toContain("error TS");
      return error.stdout;
    });
    return printed.split("\n").filter((line) => line.includes("error TS") && !/^node_modules\/(?!hulan\/)/.test(line));
  }

  beforeAll(async () => {
    await install(project, (await pack(origin)).tarball, versioned("@types/node"));
    cpSync(join(ROOT, "test/package/project"), project, { recursive: true });
  });

  describe("with no framework", () => {
    test("brings none along", () => {
      const peers = Object.keys(manifest.peerDependencies);
      expect(peers.filter((name) => existsSync(join(project, "node_modules", name)))).toEqual([]);
    });

    test("type-checks, loads the libraries of its checks, and decides with a store", async () => {
      expect(await compile("library.ts")).toEqual([]);
      expect(JSON.parse(await run(project, "node", "library.js"))).toEqual({
        value: "Call [PHONE]",
        stored: "rewrite",
      });
    });

    test("says what to install for a local model", async () => {
      const options = { model: "Xenova/all-MiniLM-L6-v2", allow: { orders: ["Where is my parcel?"] } };
      const rules = [{ id: "topic", stage: "input", check: "topics", options, action: "block" }];
      writeFileSync(join(project, "topics.json"), JSON.stringify({ rules }));
      await expect(run(project, "npx", "--no", "hulan", "validate", "topics.json")).rejects.toMatchObject({
        stderr: expect.stringContaining("npm install @huggingface/transformers"),
      });
    });

    test("can be required", async () => {
      expect(await compile("required.cts")).toEqual([]);
      expect(await run(project, "node", "required.cjs")).toBe("Call [PHONE]\n");
    });

    test("writes a preset that passes its tests", () => expectWorkingPreset(project));

    test("serves the gateway and the console", async () => {
      const model = await startScriptedModel(["Call 13800138000"]);
      onTestFinished(() => model.close());
      const server = spawn("npx", ["--no", "hulan", "serve", "--port", "0", "--upstream", model.url], {
        cwd: project,
        env,
      });
      // The pipes close only when the server itself has gone, and not just npx.
      const closed = once(server, "close");
      onTestFinished(async () => void (server.kill() && (await closed)));
      let printed = "";
      for (const stream of [server.stdout, server.stderr]) stream.on("data", (chunk) => (printed += chunk));
      await vi.waitUntil(() => printed.includes("curl") || server.exitCode !== null, 120_000);
      const url = /hulan is listening on (\S+)/.exec(printed)?.[1];
      expect(url, printed).toBeDefined();

      const reply = await fetch(`${url}/v1/chat/completions`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ model: "m", messages: [{ role: "user", content: "Whom do I call?" }] }),
      });
      expect((await reply.json()).choices[0].message.content).toBe("Call 138****8000");

      const page = await (await fetch(url)).text();
      const assets = page.match(/\/assets\/[^"]+/g);
      expect(assets).toContainEqual(expect.stringMatching(/\.js$/));
      for (const asset of assets) {
        const response = await fetch(`${url}${asset}`);
        expect([asset, response.status, (await response.text()).length > 0]).toEqual([asset, 200, true]);
      }
    });
  });

  describe("with the frameworks", () => {
    const frameworks = ["@openai/agents", "ai", "@ai-sdk/openai-compatible", "langchain", "@langchain/openai"];
    const entries = ["agents", "ai-sdk", "langchain"];
    let typeErrors: string[];
    beforeAll(async () => {
      await install(project, ...frameworks.map(versioned));
      // Together, since they share most of the declarations that have to be checked.
      typeErrors = await compile(...entries.map((entry) => `${entry}.ts`));
    });

    test("each entry type-checks", () => expect(typeErrors).toEqual([]));

    test.each(entries)("hulan/%s guards a tool's result and the answer", async (entry) => {
      expect(JSON.parse(await run(project, "node", `${entry}.js`))).toEqual({
        modelSaw: '{"courier":"[PHONE]"}',
        answer: "Call [PHONE]",
      });
    });
  });
});
