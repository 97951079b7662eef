/** A user writes `139 1234 5678`, and the application puts `13912345678` in its system message. They are one value. */

import { LayeredMap } from "../../layered-map.js";
import type { Span } from "../../text/value/source-offsets.js";

const SPACED_NUMBER = String.raw`(?<![\w+])\+?\(?\d{1,19}(?:[ ().-]{1,2}\d{2,11}){0,4}`;
const EMAIL = String.raw`(?<![\w.+-])[\w.+-]{1,64}(?:@|%40)[\w.-]{1,253}\w`;
const CANDIDATE = new RegExp(`${EMAIL}|${SPACED_NUMBER}`, "g");
const IS_CANDIDATE = new RegExp(`^(?:${EMAIL}|${SPACED_NUMBER})$`);
/** A Chinese mobile number loses its first digit too, since it cannot be told from an American one with its code. */
const COUNTRY_CODE = /^(?:86)?1(?=\d{10}$)/;
const MIN_DIGITS = 9;
/** Much quicker than `CANDIDATE`, and most texts fail it. */
const MAY_HOLD_CANDIDATE = new RegExp(String.raw`@|%40|\d(?:[ ().-]{0,2}\d){${MIN_DIGITS - 1}}`);

export class Respellings {
  #byPlainForm = new LayeredMap<string, string>();

  copy(): Respellings {
    const copy = new Respellings();
    copy.#byPlainForm = this.#byPlainForm.copy();
    return copy;
  }

  add(value: string): void {
    const form = IS_CANDIDATE.test(value) && plainFormOf(value);
    if (form) this.#byPlainForm.set(form, value);
  }

  /** Where a text has one of the values, with any spacing, country code or letter case. */
  find(text: string): (Span & { value: string })[] {
    const found: (Span & { value: string })[] = [];
    if (!MAY_HOLD_CANDIDATE.test(text)) return found;
    for (const { 0: written, index } of text.matchAll(CANDIDATE)) {
      const form = plainFormOf(written);
      const value = form && this.#byPlainForm.get(form);
      if (value) found.push({ start: index, end: index + written.length, value });
    }
    return found;
  }
}

function plainFormOf(written: string): string | undefined {
  if (/@|%40/.test(written)) return written.replace("%40", "@").toLowerCase();
  const digits = written.replace(/\D/g, "").replace(COUNTRY_CODE, "");
  return digits.length >= MIN_DIGITS ? digits : undefined;
}
