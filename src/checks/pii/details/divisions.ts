/** Reads the province, city and district at the start of a Chinese address. */

import type { Span } from "../../../text/value/source-offsets.js";
import { beginsDivision, isCityAndDistrict, isDivision, isShortDivision } from "./lexicon.js";
import { HAN, matchAt } from "./text.js";

const MAX_LENGTH = 24;
const MAX_LEVELS = 6;
/** Districts are renamed and merged, and development zones are in no list. */
const UNLISTED = new RegExp(
  `[${HAN}](?:(?![路街道镇乡村苑园])[${HAN}]){1,4}?(?:自治[州县旗]|新区|(?<![小社校业厂东西南北一二三四五六七八九片景])区|县|(?<![超城夜菜])市(?![场民]))`,
  "y",
);
const BETWEEN = /[ ,/_-]{0,3}/y;

export interface Divisions extends Span {
  count: number;
  /** One of them has the word for its level, so they are no part of another name such as 北京烤鸭店. */
  isSure: boolean;
  /** The length of the last one, if it lacks that word. */
  lastShort: number;
}

export function divisionsAt(text: string, start: number): Divisions {
  const divisions = { start, end: start, count: 0, isSure: false, lastShort: 0 };
  let last = "";
  while (divisions.count < MAX_LEVELS) {
    const at = divisions.end;
    const listed = lengthOf(isDivision, text, at, 12);
    const isShort = (name: string): boolean => isShortDivision(name) || (last !== "" && isCityAndDistrict(last + name));
    const short = listed === 0 ? lengthOf(isShort, text, at, 4) : 0;
    const unlisted = listed === 0 && divisions.count > 0 ? (matchAt(UNLISTED, text, at)?.length ?? 0) : 0;
    const full = listed || (short === 0 || unlisted === short + 1 ? unlisted : 0);
    if (full + short === 0) break;
    divisions.lastShort = full > 0 ? 0 : short;
    divisions.isSure ||= full > 0;
    divisions.count++;
    last = text.slice(at, at + 2);
    divisions.end = at + (full || short);
    divisions.end += matchAt(BETWEEN, text, divisions.end)!.length;
  }
  return divisions;
}

/** The divisions that lead up to the name of a road or an estate, or that it begins with. */
export function divisionsBefore(text: string, nameStart: number, nameEnd: number): Divisions | undefined {
  for (let start = Math.max(0, nameStart - MAX_LENGTH); start < nameEnd; start++) {
    if (!beginsDivision(text.slice(start, start + 2))) continue;
    const divisions = divisionsAt(text, start);
    // In 南京西路 the city's name is part of the road's.
    const rest = text.slice(divisions.end, nameEnd);
    if (divisions.lastShort > 0 && divisions.end <= nameEnd && /^[东西南北中一二三四五]{0,2}$/.test(rest)) {
      divisions.end -= divisions.lastShort;
      divisions.count--;
    }
    if (divisions.count === 0 || divisions.end < nameStart) continue;
    // In 锦城南区 a district's name is part of the estate's.
    const isWhole = divisions.isSure && !/[东西南北中城]区$/.test(text.slice(start, divisions.end));
    if (start <= nameStart || divisions.count > 1 || isWhole) return divisions;
  }
  return undefined;
}

function lengthOf(isListed: (name: string) => boolean, text: string, at: number, longest: number): number {
  for (let length = Math.min(longest, text.length - at); length >= 2; length--) {
    if (isListed(text.slice(at, at + length))) return length;
  }
  return 0;
}
