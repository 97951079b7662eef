import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

/** A user's shell: without what `npm run` adds for this checkout, and without the developer's own settings. */
export const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) =>
        !/^(npm_(package|lifecycle|config_local_prefix)|HULAN_|OPENAI_|LANG(SMITH|CHAIN)_|GIT_|NODE_(PATH|ENV))/.test(
          name,
        ),
    ),
  ),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.includes(join("node_modules", ".bin")))
    .join(delimiter),
  OPENAI_AGENTS_DISABLE_TRACING: "1",
  // For every install, the Dockerfile's too. `npm ci` has just put these packages in the cache.
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  npm_config_fund: "false",
};

/** Gives the standard output. If the command fails, so does this, with all that it printed. */
export async function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 26 }).catch((error) => {
    throw Object.assign(error, { message: `${error.message}\n${error.stdout}` });
  });
  return stdout;
}

export const tool = (name: string) => join(ROOT, "node_modules/.bin", name);

/** A folder outside the checkout, removed when the suite ends. */
export function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), "hulan-package-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }), 120_000);
  return folder;
}

export async function pack(folder: string): Promise<{ tarball: string; files: string[] }> {
  const [{ filename, files }] = JSON.parse(await run(ROOT, "npm", "pack", "--json", "--pack-destination", folder));
  return { tarball: join(folder, filename), files: files.map(({ path }) => path) };
}

/** The URL of a new repository that holds the checkout as it is now, committed or not. */
export async function commit(folder: string): Promise<string> {
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  const git = (...args: string[]) => run(ROOT, "git", "--git-dir", folder, "--work-tree", ROOT, ...author, ...args);
  await run(folder, "git", "init", "--bare");
  await git("add", "--all");
  await git("commit", "--quiet", "--message", "The package");
  return `git+${pathToFileURL(folder)}`;
}
