import { randomBytes } from "node:crypto";
import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inject, onTestFinished } from "vitest";
import { openDatabase } from "../../src/store/open.js";
import { onPostgres } from "./postgres.js";
import { reusedStore } from "./reused-store.js";

const SERVER = process.env.HULAN_TEST_POSTGRES;

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "hulan-store-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

async function freshPostgres(server: string, template = "template1") {
  const name = `hulan_test_${randomBytes(8).toString("hex")}`;
  await onPostgres(server, `create database ${name} template ${template}`);
  onTestFinished(async () => void (await onPostgres(server, `drop database ${name} with (force)`)));
  return Object.assign(new URL(server), { pathname: `/${name}` }).href;
}

function kind(dialect: "sqlite" | "postgres", make: (template?: string) => Promise<string>) {
  const location = () => make(inject("templates")[dialect]);
  return {
    dialect,
    /** Where no store is yet. It is removed when the test ends. */
    vacancy: () => make(),
    /** Where a new store is, copied to save migrating it. It is removed when the test ends. */
    location,
    /** The same at less cost, for a test that starts no other process on it and is not about opening or closing it. */
    reused: dialect === "sqlite" ? reusedStore : location,
    /** A migrated `Database`, fresh unless given a location. It is closed when the test ends. */
    async database(at?: string) {
      const database = await openDatabase(at ?? (await location()));
      onTestFinished(() => database.close());
      return database;
    },
  };
}

export const sqlite = kind("sqlite", async (template) => {
  const file = join(temporaryFolder(), "hulan.db");
  if (template) copyFileSync(template, file);
  return file;
});

/** For `describe.each(STORES)("$dialect", (kind) => …)`: PostgreSQL if HULAN_TEST_POSTGRES holds a URL, or else SQLite. */
export const STORES = [SERVER ? kind("postgres", (template) => freshPostgres(SERVER, template)) : sqlite];
