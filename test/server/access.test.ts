import { once } from "node:events";
import { get } from "node:http";
import { json } from "node:stream/consumers";
import { describe, expect, test, vi } from "vitest";
import { RateLimiter } from "../../src/server/access.js";
import { ADMIN_TOKEN, serverWith } from "../support/server.js";
import { STORES } from "../support/stores.js";

const body = { stage: "input", value: "hello" };
const check = (server, token?: string) => server.call("/v1/check", { body, token });
const makeKey = async (server, key) => (await server.admin("/keys", { body: key })).json;
const WITHIN_2_S = { timeout: 2000, interval: 50 };

test("is open on loopback until the first client key, and still needs a key after the last is revoked", async () => {
  const server = await serverWith();
  await makeKey(server, { name: "a viewer", role: "viewer" });
  expect((await check(server, "a provider's key")).status).toBe(200);

  const { id, secret } = await makeKey(server, { name: "shop" });
  expect((await check(server, secret)).status).toBe(200);
  expect((await check(server)).json.error).toMatchObject({ code: "missing_api_key", type: "authentication_error" });
  expect((await check(server, "a provider's key")).json.error.code).toBe("invalid_api_key");
  expect((await check(server, `${secret}0`)).status).toBe(401);
  expect((await check(server, ADMIN_TOKEN)).status).toBe(403);

  await server.admin(`/keys/${id}`, { method: "DELETE" });
  expect((await check(server, secret)).status).toBe(401);
  expect((await check(server)).status).toBe(401);
  await server.close();
  expect((await check(await serverWith({ store: server.location }))).status).toBe(401);
});

test("refuses to bind beyond loopback without a live client key", async () => {
  const local = await serverWith();
  const exposed = () => serverWith({ host: "0.0.0.0", store: local.location });
  await expect(exposed()).rejects.toMatchObject({ code: "client_key_required" });

  const { id, secret } = await makeKey(local, { name: "shop" });
  const server = await exposed();
  expect((await check(server, secret)).status).toBe(200);
  expect((await server.call("/healthz")).status).toBe(200);
  expect((await server.call("/metrics")).status).toBe(401);
  expect((await server.call("/metrics", { token: ADMIN_TOKEN })).status).toBe(200);

  await server.admin(`/keys/${id}`, { method: "DELETE" });
  expect((await check(server)).status).toBe(401);
  await expect(exposed()).rejects.toMatchObject({ code: "client_key_required" });
});

test("limits each key's rate apart from the others", async () => {
  const server = await serverWith();
  const slow = await makeKey(server, { name: "slow", rateLimit: 2 });
  const other = await makeKey(server, { name: "other", rateLimit: 2 });
  const replies = await Promise.all([1, 2, 3].map(() => check(server, slow.secret)));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 429]);
  const refused = replies.find(({ status }) => status === 429);
  expect(refused.json.error).toMatchObject({ code: "rate_limit_exceeded", type: "rate_limit_error" });
  expect(refused.headers.get("retry-after")).toMatch(/^(2\d|30)$/);
  expect((await check(server, other.secret)).status).toBe(200);
});

test("refills a rate limit evenly, counts no refused request, and saves up a minute's worth at most", () => {
  const limiter = new RateLimiter();
  const waits = (...times: number[]) => times.map((now) => limiter.take("key", 2, now));
  expect(waits(0, 0, 0, 15_000, 30_000, 30_000)).toEqual([0, 0, 30_000, 15_000, 0, 30_000]);
  expect(waits(1e6, 1e6, 1e6)).toEqual([0, 0, 30_000]);
});

describe.each(STORES)("$dialect", (kind) => {
  test("follows another process's keys within 2 s", async () => {
    const store = await kind.reused();
    const [one, other] = [await serverWith({ store }), await serverWith({ store })];
    await makeKey(one, { name: "first" });
    await expect.poll(async () => (await check(other)).status, WITHIN_2_S).toBe(401);

    const { id, secret } = await makeKey(one, { name: "second" });
    expect((await check(other, secret)).status).toBe(200);
    await one.admin(`/keys/${id}`, { method: "DELETE" });
    await expect.poll(async () => (await check(other, secret)).status, WITHIN_2_S).toBe(401);
  });

  test("makes one admin token on the first start, however many servers start", async () => {
    const options = { store: await kind.reused(), adminToken: undefined };
    const servers = await Promise.all([serverWith(options), serverWith(options)]);
    const tokens = servers.flatMap(({ firstAdminToken }) => firstAdminToken ?? []);
    expect(tokens).toHaveLength(1);
    const later = await serverWith(options);
    expect(later.firstAdminToken).toBeUndefined();
    expect((await later.admin("/me", { token: tokens[0] })).json).toEqual({ name: "first-admin", role: "admin" });
    expect((await later.admin("/me")).status).toBe(401);
  });
});

test("goes on with the keys it knows while the store is down", async () => {
  const server = await serverWith();
  const { secret } = await makeKey(server, { name: "shop" });
  const snapshot = vi.spyOn(server.store.keys, "snapshot").mockRejectedValue(new Error("down"));
  const health = async () => (await server.call("/healthz")).json.status;
  await expect.poll(health, WITHIN_2_S).toBe("degraded");
  expect((await check(server, secret)).status).toBe(200);
  expect((await check(server)).status).toBe(401);
  snapshot.mockRestore();
  await expect.poll(health, WITHIN_2_S).toBe("ok");
});

test("refuses a foreign Host or Origin on loopback", async () => {
  const server = await serverWith({ allowedHosts: ["Guard.Example"] });
  const { port } = new URL(server.url);
  const answer = async (headers) => {
    const [response] = await once(get(`${server.url}/healthz`, { headers }), "response");
    const reply = await json(response);
    return reply.error?.code ?? reply.status;
  };
  for (const [headers, expected] of [
    [{ host: `LOCALHOST:${port}` }, "ok"],
    [{ host: `[::1]:${port}` }, "ok"],
    [{ origin: server.url }, "ok"],
    [{ host: "guard.example", origin: "https://guard.example" }, "ok"],
    [{ host: `other.example:${port}` }, "foreign_host"],
    [{ host: "localhost.other.example" }, "foreign_host"],
    [{ host: "127.0.0.1.other.example" }, "foreign_host"],
    [{ host: "other.example", "x-forwarded-host": "localhost" }, "foreign_host"],
    [{ origin: "https://other.example" }, "foreign_origin"],
    [{ origin: "http://127.0.0.1:1" }, "foreign_origin"],
    [{ origin: "null" }, "foreign_origin"],
  ]) {
    expect(await answer(headers), JSON.stringify(headers)).toBe(expected);
  }
});
