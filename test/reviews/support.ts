import { createGuard, type GuardOptions } from "hulan";
import { openStore, type StoreOptions } from "hulan/store";
import { onTestFinished } from "vitest";
import type { ExceptionRequest } from "../../src/operations/reviews/proposal.js";
import { previewException, publishException } from "../../src/operations/reviews/uphold.js";
import { publish } from "../../src/operations/revisions/publish.js";
import type { PolicyBundle } from "../../src/policy/bundle.js";
import { sqlite } from "../support/stores.js";

export const PHONE = "13912345678";

export async function storeAt(location: string, options?: StoreOptions) {
  const store = await openStore(location, options);
  onTestFinished(() => store.close());
  return store;
}

export async function guardWith(options: GuardOptions) {
  const guard = await createGuard({ follow: false, ...options });
  onTestFinished(() => guard.close());
  return guard;
}

/** A store whose first revision is this policy, and a guard on it. */
export async function published(
  texts: string | PolicyBundle,
  kind = sqlite,
  options: Omit<GuardOptions, "store"> = {},
) {
  const location = await kind.reused();
  const store = await storeAt(location);
  const { database } = store;
  const bundle = typeof texts === "string" ? { text: texts, files: {} } : texts;
  await publish(database, bundle, { base: 0, by: "ops" }, options);
  const guard = await guardWith({ ...options, store });
  return {
    location,
    store,
    database,
    guard,
    /** The id of the case for an appeal against this check. */
    appealed: async (...asked: Parameters<typeof guard.check>) =>
      (await store.reviews.appeal((await guard.check(...asked)).id)).id,
    preview: (id: string, request: ExceptionRequest = {}) => previewException(database, id, request, options),
    confirm: (id: string, request: ExceptionRequest & { base?: number } = {}) =>
      publishException(database, id, { base: 1, by: "admin", ...request }, options),
    /** A guard on the latest revision. */
    latest: () => guardWith({ ...options, store }),
  };
}
