const EMPTY: ReadonlyMap<never, never> = new Map<never, never>();

/**
 * A map that is cheap to copy. Its older entries are in a layer that its copies share and nothing changes, so a copy
 * repeats only the newer ones. Values are shared too: replace one, and never change it in place.
 */
export class LayeredMap<Key, Value extends NonNullable<unknown>> implements Iterable<[Key, Value]> {
  #shared: ReadonlyMap<Key, Value> = EMPTY;
  #own: Map<Key, Value> | undefined;
  /** How many keys are in both layers. */
  #replaced = 0;

  get size(): number {
    return this.#shared.size + (this.#own?.size ?? 0) - this.#replaced;
  }

  get(key: Key): Value | undefined {
    return this.#own?.get(key) ?? this.#shared.get(key);
  }

  has(key: Key): boolean {
    return this.get(key) !== undefined;
  }

  set(key: Key, value: Value): void {
    this.#own ??= new Map();
    if (this.#shared.has(key) && !this.#own.has(key)) this.#replaced++;
    this.#own.set(key, value);
  }

  /** In the order in which the keys were first set. */
  *[Symbol.iterator](): Iterator<[Key, Value]> {
    for (const key of this.#shared.keys()) yield [key, this.get(key)!];
    for (const entry of this.#own ?? []) if (!this.#shared.has(entry[0])) yield entry;
  }

  copy(): LayeredMap<Key, Value> {
    // Merging takes time for every entry, and each copy takes time for the newer ones. The sum of both is least if the
    // newer layer is merged once it is a few times the square root of the older.
    if (this.#own && this.#own.size > 4 * Math.sqrt(this.#shared.size)) this.#merge(this.#own);
    const copy = new LayeredMap<Key, Value>();
    copy.#shared = this.#shared;
    copy.#own = this.#own && new Map(this.#own);
    copy.#replaced = this.#replaced;
    return copy;
  }

  #merge(own: Map<Key, Value>): void {
    const merged = this.#shared.size === 0 ? own : new Map(this.#shared);
    if (merged !== own) for (const [key, value] of own) merged.set(key, value);
    [this.#shared, this.#own, this.#replaced] = [merged, undefined, 0];
  }
}
