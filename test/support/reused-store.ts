// A store starts two or three threads, which cost more than the rest of most tests. So tests that are not about the
// store itself take turns at one file, which is put back to the template for each, and whose threads keep running.

import { copyFileSync, mkdtempSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { backup, DatabaseSync } from "@photostructure/sqlite";
import { inject, onTestFinished } from "vitest";
import { ThreadPool } from "../../src/store/sqlite/thread.js";

/** For each reused file, the pools that have it open. */
const openPools = new Map<string, Set<ThreadPool>>();
const spareThreads = new Map<string, unknown[]>();
const freeFiles: string[] = [];

const { connect, close } = ThreadPool.prototype;

ThreadPool.prototype.connect = function () {
  const { uri } = this.options;
  openPools.get(fileURLToPath(uri))?.add(this);
  const spare = this.idle.length + this.inUse === 0 && spareThreads.get(uri)?.pop();
  if (spare) this.idle.push(spare);
  return connect.call(this);
};

ThreadPool.prototype.close = function () {
  const { uri } = this.options;
  if (openPools.get(fileURLToPath(uri))?.delete(this)) {
    spareThreads.set(uri, [...(spareThreads.get(uri) ?? []), ...this.idle.splice(0)]);
  }
  return close.call(this);
};

/** Where an empty SQLite store is, until the test ends. It is for this process alone: others need `sqlite.location`. */
export async function reusedStore(): Promise<string> {
  const template = inject("templates").sqlite;
  const used = freeFiles.pop();
  if (used) await restore(used, template);
  const file = used ?? copyOf(template);
  // A store that was left open might still write to it.
  onTestFinished(() => void (openPools.get(file).size === 0 && freeFiles.push(file)));
  return file;
}

/** It lies under the template's folder, which is removed after the run. */
function copyOf(template: string): string {
  const file = join(mkdtempSync(join(dirname(template), "reused-")), "hulan.db");
  copyFileSync(template, file);
  openPools.set(file, new Set());
  return file;
}

/** Through SQLite, so that the open connections see the change. Emptying the WAL leaves no byte of the last test. */
async function restore(file: string, template: string): Promise<void> {
  const source = new DatabaseSync(`${pathToFileURL(template)}?immutable=1`);
  await backup(source, file);
  source.close();
  const target = new DatabaseSync(file);
  target.exec("pragma wal_checkpoint(truncate)");
  target.close();
}
