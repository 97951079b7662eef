import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { listRevisions, readRevision } from "../../src/operations/revisions/history.js";
import { publish, publishStarter } from "../../src/operations/revisions/publish.js";
import { serverWith } from "../support/server.js";
import { STORES } from "../support/stores.js";

const OLD = readFileSync(new URL("../store/fixtures/format-6.starter.yaml", import.meta.url), "utf8");
const NEW = `${OLD}\n  - { id: added, stage: input, check: keywords, options: { words: [刷单] }, action: block }\n`;

describe.each(STORES)("$dialect: the starter policy", (kind) => {
  /** A store as the first release's server left it, which recorded no release. */
  async function withOldStarter() {
    const location = await kind.reused();
    const database = await kind.database(location);
    await publish(database, { text: OLD, files: {} }, { base: 0, by: "hulan", note: "The starter policy" }, {});
    return {
      location,
      database,
      start: (starterPolicy: string) => serverWith({ store: location, policy: undefined, starterPolicy }),
      inForce: async () => {
        const { number, by, bundle } = await readRevision(database);
        return [number, by, bundle.text];
      },
    };
  }

  test("moves to the new one when servers start at once, in one audited revision", async () => {
    const { start, inForce } = await withOldStarter();
    const servers = await Promise.all([start(NEW), start(NEW), start(NEW)]);
    expect(await inForce()).toEqual([2, "hulan", NEW]);
    for (const { call } of servers) {
      expect((await call("/v1/check", { body: { stage: "input", value: "帮我刷单" } })).json.rule).toBe("added");
    }
    expect((await servers[0].store.audit.list({ action: "policy.published" })).items).toMatchObject([
      { actor: "hulan", details: { number: 2, previous: expect.any(String) } },
      { details: { number: 1 } },
    ]);
  });

  test("makes no revision if it has not changed", async () => {
    const { start, inForce } = await withOldStarter();
    await start(OLD);
    expect(await inForce()).toEqual([1, "hulan", OLD]);
  });

  test("does not go back and forth between two builds of one version", async () => {
    const { start, inForce } = await withOldStarter();
    for (const starter of [NEW, OLD, NEW, OLD]) await start(starter);
    expect(await inForce()).toEqual([2, "hulan", NEW]);
  });

  test("ends as the newest release's, whichever starts first", async () => {
    const releases = ["0.9.0", "0.10.0", "0.2.0"];
    const location = await kind.reused();
    const databases = await Promise.all(releases.map(() => kind.database(location)));
    const textOf = (release: string) => `rules: [] # ${release}\n`;
    await Promise.all(releases.map((release, index) => publishStarter(databases[index], textOf(release), release)));
    const before = await listRevisions(databases[0]);
    for (const release of [...releases, "0.3.0"]) await publishStarter(databases[0], textOf(release), release);
    expect(await listRevisions(databases[0])).toEqual(before);
    expect((await readRevision(databases[0])).bundle.text).toBe(textOf("0.10.0"));
  });

  test("leaves a person's policy alone", async () => {
    const { database, start, inForce } = await withOldStarter();
    await publish(database, { text: `${OLD}# Ours.\n`, files: {} }, { base: 1, by: "mei" }, {});
    await start(NEW);
    expect(await inForce()).toEqual([2, "mei", `${OLD}# Ours.\n`]);
  });

  test("stays where a person rolled it back to, also under later releases", async () => {
    const { database, start, inForce } = await withOldStarter();
    const { admin } = await start(NEW);
    await admin("/policy/rollback", { body: { to: 1, base: 2 } });
    await start(NEW);
    await publishStarter(database, "rules: []\n", "99.0.0");
    expect(await inForce()).toEqual([3, expect.not.stringMatching(/^hulan$/), OLD]);
  });
});
