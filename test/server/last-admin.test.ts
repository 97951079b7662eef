import { describe, expect, test } from "vitest";
import { serverWith } from "../support/server.js";
import { STORES } from "../support/stores.js";

describe.each(STORES)("admin tokens on two servers, $dialect", (kind) => {
  test("the last one cannot be revoked, even by two admins at once", async () => {
    const options = { store: await kind.reused(), adminToken: undefined };
    const one = await serverWith(options);
    const token = one.firstAdminToken;
    const [first] = (await one.admin("/keys", { token })).json.items;
    const revoke = (server, { id }, token) => server.admin(`/keys/${id}`, { method: "DELETE", token });
    expect((await revoke(one, first, token)).json.error.code).toBe("last_admin");

    const second = (await one.admin("/keys", { token, body: { name: "O'Brien", role: "admin" } })).json;
    const other = await serverWith(options);
    await Promise.all([revoke(one, second, token), revoke(other, first, second.secret)]);
    expect((await one.store.keys.list()).items.filter(({ revokedAt }) => !revokedAt)).toHaveLength(1);
    const { items } = await one.store.audit.list({ subject: "O'Brien", action: "key.created" });
    expect(items).toMatchObject([{ subject: second.id }]);
  });
});
