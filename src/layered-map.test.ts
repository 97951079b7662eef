import fc from "fast-check";
import { expect, test } from "vitest";
import { LayeredMap } from "./layered-map.js";

test("a map and its copies each behave like a Map of their own", () => {
  const step = fc.record({ which: fc.nat(), key: fc.nat(60), copies: fc.nat(9).map((number) => number === 0) });
  const property = fc.property(fc.array(step, { minLength: 100, maxLength: 300 }), (steps) => {
    const pairs = [[new LayeredMap(), new Map()]];
    for (const [value, { which, key, copies }] of steps.entries()) {
      const [layered, plain] = pairs.at(-1 - (which % Math.min(3, pairs.length)));
      if (copies) pairs.push([layered.copy(), new Map(plain)]);
      else for (const map of [layered, plain]) map.set(key, value);
    }
    const read = (map) => [map.size, [...map], Array.from({ length: 61 }, (_, key) => [map.has(key), map.get(key)])];
    for (const [layered, plain] of pairs) expect(JSON.stringify(read(layered))).toBe(JSON.stringify(read(plain)));
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});
