import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { engineOf } from "../../src/engine/guard.js";
import { serverWith } from "../support/server.js";
import { STORES } from "../support/stores.js";

const policy = {
  rules: [
    { id: "pii", stage: "input", check: "pii", action: "redact" },
    { id: "refund", stage: "tool_input", tools: ["refund"], action: "require_approval" },
  ],
};

async function askToRefund(server, call: string) {
  const body = { stage: "tool_input", tool: "refund", conversation: "c1", call, value: { order: call } };
  return (await server.call("/v1/check", { body })).json;
}

async function operationsOf(server) {
  const { paths } = (await server.admin("/openapi.json")).json;
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ method: method.toUpperCase(), path, ...operation })),
  );
}

describe.each(STORES)("$dialect", (kind) => {
  test("lists, shows and decides approvals, once", async () => {
    const server = await serverWith({ policy, store: await kind.reused() });
    const ids = [];
    for (const call of ["a", "b", "c"]) ids.push((await askToRefund(server, call)).approval);
    const first = (await server.admin("/approvals?status=pending&limit=2")).json;
    expect(first.items).toMatchObject([{ id: ids[2], tool: "refund", args: { order: "c" } }, { id: ids[1] }]);
    const last = (await server.admin(`/approvals?status=pending&limit=2&after=${first.next}`)).json;
    expect(last).toEqual({ items: [await server.store.approvals.get(ids[0])] });

    const { secret: token } = (await server.admin("/keys", { body: { name: "小王", role: "approver" } })).json;
    const decide = (id, body) => server.admin(`/approvals/${id}/decision`, { body, token });
    const racing = await Promise.all([1, 2].map(() => decide(ids[0], { approved: true })));
    expect(racing.map(({ status, json }) => json.error?.code ?? status).sort()).toEqual([200, "approval_not_pending"]);
    expect((await decide(ids[0], { approved: false })).status).toBe(409);
    expect((await askToRefund(server, "a")).outcome).toBe("allow");

    expect((await decide(ids[1], { approved: "false" })).json.error.param).toBe("approved");
    await decide(ids[1], { approved: false, reason: "Too late" });
    expect((await server.admin(`/approvals/${ids[1]}`)).json).toMatchObject({ status: "rejected", decidedBy: "小王" });
    expect((await askToRefund(server, "b")).feedback).toContain("Too late");
    expect((await server.admin("/approvals?status=pending")).json.items).toMatchObject([{ id: ids[2] }]);
    expect((await decide("unknown", { approved: true })).status).toBe(404);
  });

  test("makes, lists and revokes keys, and audits who did", async () => {
    const server = await serverWith({ store: await kind.reused() });
    const made = await server.admin("/keys", { body: { name: " shop ", rateLimit: 60 } });
    const { secret, ...key } = made.json;
    expect([made.status, made.headers.get("cache-control")]).toEqual([201, "no-store"]);
    expect(key).toMatchObject({ name: "shop", role: "client", rateLimit: 60, createdBy: "HULAN_ADMIN_TOKEN" });
    expect((await server.admin("/keys")).json).toEqual({ items: [key] });
    expect((await server.admin("/keys", { body: { name: "shop" } })).status).toBe(409);

    const revoke = () => server.admin(`/keys/${key.id}`, { method: "DELETE" });
    expect((await revoke()).json).toMatchObject({ id: key.id, revokedBy: "HULAN_ADMIN_TOKEN" });
    expect((await revoke()).json.error.code).toBe("key_not_found");
    expect((await server.admin("/keys", { body: { name: "shop" } })).status).toBe(201);
    expect((await server.admin(`/audit?subject=${key.id}`)).json.items).toMatchObject([
      { action: "key.revoked", actor: "HULAN_ADMIN_TOKEN" },
      { action: "key.created", details: { name: "shop", role: "client", rateLimit: 60 } },
    ]);
    const database = await kind.database(server.location);
    const tables = ["hulan_keys", "hulan_audit"].map((table) => database.db.selectFrom(table).selectAll().execute());
    expect(JSON.stringify(await Promise.all(tables))).not.toContain(secret.slice(-20));
  });

  test("gives traces and the report just as the store has them", async () => {
    const server = await serverWith({ policy, store: await kind.reused() });
    const check = async (value) => (await server.call("/v1/check", { body: { stage: "input", value } })).json;
    const [, caught] = [await check("hello"), await check("call 13800138000")];
    const trace = engineOf(server.context.guard).trace("run");
    const step = { startedAt: Date.now(), durationMs: 5, agent: "sales", inputTokens: 3, outputTokens: 4 };
    trace.span({ ...step, id: "s1", kind: "model", name: "m", status: "ok" });
    trace.span({
      ...step,
      id: "s2",
      parent: "s1",
      kind: "tool",
      name: "look",
      status: "error",
      error: "No such order",
    });
    trace.run({ ...step, status: "ok", turns: 1, tools: ["look", "refund"] });

    const { traces } = server.store;
    expect((await server.admin("/traces")).json).toEqual(await traces.list());
    expect((await server.admin("/traces?rule=pii&outcome=rewrite")).json.items).toMatchObject([{ id: caught.id }]);
    expect((await server.admin("/traces?until=2000-01-01T08:00:00%2B08:00")).json).toEqual({ items: [] });
    for (const id of [caught.id, "run"])
      expect((await server.admin(`/traces/${id}`)).json).toEqual(await traces.get(id));
    expect((await server.admin(`/traces/${caught.id}`)).json.spans[0].content).toBe("call [PHONE]");
    const report = (await server.admin("/report")).json;
    expect(report).toEqual(await traces.report());
    expect(report).toMatchObject({ runs: { count: 1 }, directChecks: { count: 2 }, neverCalled: ["refund"] });
  });
});

test("lets each role do what the manual says, and refuses callers with no token or a client key", async () => {
  const server = await serverWith();
  const tokens = { none: undefined };
  for (const role of ["client", "viewer", "approver", "admin"]) {
    tokens[role] = (await server.admin("/keys", { body: { name: role, role } })).json.secret;
  }
  const manual = readFileSync(new URL("../../docs/4-reference/admin-api.md", import.meta.url), "utf8");
  const documented = [...manual.matchAll(/^\| (`\/.*?) \| ?(\w*) \| ?(\w*) \|$/gm)]
    .flatMap(([, paths, get, other]) => paths.match(/\/[^`]+/g).map((prefix) => ({ prefix, get, other })))
    .sort((a, b) => b.prefix.length - a.prefix.length);
  const operations = await operationsOf(server);
  expect(operations.map(({ operationId }) => operationId)).toContain("decideApproval");
  for (const { method, path } of operations) {
    const statuses = {};
    for (const [role, token] of Object.entries(tokens)) {
      statuses[role] = (await server.call(path.replace("{id}", "x"), { method, token })).status;
    }
    expect(statuses, path).toMatchObject({ none: 401, client: 403 });
    const least = ["viewer", "approver", "admin"].find((role) => statuses[role] !== 403);
    const row = documented.find(({ prefix }) => path.startsWith(`/api/v1${prefix}`));
    expect(row?.[method === "GET" ? "get" : "other"], `${method} ${path}`).toBe(least);
  }
  expect((await server.call("/api/v1/openapi.json")).status).toBe(401);
});

test("describes its bodies, filters and answers in an OpenAPI document whose references all resolve", async () => {
  const server = await serverWith();
  const { json: document, text } = await server.admin("/openapi.json");
  const { post } = document.paths["/api/v1/approvals/{id}/decision"];
  expect(post.requestBody.content["application/json"].schema.required).toEqual(["approved"]);
  expect(post.responses[200].content["application/json"].schema).toEqual({ $ref: "#/components/schemas/Approval" });
  const { parameters } = document.paths["/api/v1/approvals"].get;
  expect(parameters.map(({ name }) => name)).toEqual(["limit", "after", "status", "conversation"]);
  const referred = [...text.matchAll(/"\$ref":"([^"]*)"/g)].map(([, to]) => to.replace("#/components/schemas/", ""));
  expect(Object.keys(document.components.schemas)).toEqual(expect.arrayContaining(referred));
});

test("says what is wrong with a request", async () => {
  const server = await serverWith();
  for (const [path, status, code, body] of [
    ["/approvals?status=waiting", 400, "invalid_request"],
    ["/approvals?staus=pending", 400, "invalid_request"],
    ["/approvals?limit=1001", 400, "invalid_request"],
    ["/approvals?after=x", 400, "invalid_argument"],
    ["/approvals/x", 404, "approval_not_found"],
    ["/traces/%00", 404, "trace_not_found"],
    ["/traces?since=yesterday", 400, "invalid_request"],
    ["/report?since=2026-02-01T00:00:00Z&until=2026-01-01T00:00:00Z", 400, "invalid_argument"],
    ["/keys", 400, "invalid_request", { name: "hulan" }],
    ["/keys", 400, "invalid_request", { name: "a\u001b[2J" }],
    ["/keys", 400, "invalid_request", { name: "a", role: "viewer", rateLimit: 5 }],
    ["/nothing", 404, "route_not_found"],
  ]) {
    expect(await server.admin(path, { body }), path).toMatchObject({ status, json: { error: { code } } });
  }
});
