import fc from "fast-check";
import { expect, test } from "vitest";
import { fold, foldCharacter } from "./fold.js";

const anyText = fc.string({
  unit: fc.oneof(
    fc.constantFrom(..."aＡ碼\u200bﬁ㍿𝐛é\0", "\ud800", "\udc00"),
    fc.string({ unit: "binary", maxLength: 1 }),
  ),
});

test("each folded unit maps back to the character that it came from", () =>
  fc.assert(
    fc.property(anyText, (text) => {
      const want = [];
      let start = 0;
      for (const character of text) {
        for (const unit of foldCharacter(character).split("")) want.push([unit, start, start + character.length]);
        start += character.length;
      }
      const folded = fold(text);
      const units = folded.slice().split("");
      expect(units.map((unit, index) => [unit, folded.startOf(index), folded.endOf(index + 1)])).toEqual(want);
      expect(folded.startOf(folded.length)).toBe(text.length);
    }),
  ));

test("characters that Hong Kong writes in their simplified form fold to it", () => {
  expect(["帳戶溫稅", "帐户温税"].map((text) => fold(text).slice())).toEqual(["帐户温税", "帐户温税"]);
});

test("a text that folds to many times its length keeps its map", () => {
  const folded = fold(`a${"㍿".repeat(70_000)}Z`);
  expect(folded.length).toBe(280_002);
  expect([folded.slice(0, 5), folded.slice(280_001), folded.startOf(280_001)]).toEqual(["a株式会社", "z", 70_001]);
});
