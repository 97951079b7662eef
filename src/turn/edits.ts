export type Path = readonly (string | number)[];

/** Every path is into the value as it was before any edit. `insert` puts elements before that index of a list. */
export type Edit = { path: Path; value: unknown } | { path: Path; remove: true } | { path: Path; insert: unknown[] };

/** The value with these edits. Only what lies on the way to one is copied, and the value itself is never changed. */
export function applyEdits<Value>(value: Value, edits: readonly Edit[]): Value {
  return edits.length === 0 ? value : (edited(value, edits, 0) as Value);
}

export function valueAt(value: unknown, path: Path): unknown {
  return path.reduce((at, key) => (at as Record<string | number, unknown> | undefined)?.[key], value);
}

const REMOVED = Symbol("removed");

/** The edits are all at or under this value. One of the value itself overrules those under it. */
function edited(value: unknown, edits: readonly Edit[], depth: number): unknown {
  const own = edits.findLast((edit) => edit.path.length === depth && !("insert" in edit));
  if (own) return "value" in own ? own.value : REMOVED;
  const byKey = new Map<string | number, Edit[]>();
  for (const edit of edits) {
    const key = edit.path[depth];
    if (key !== undefined) (byKey.get(key) ?? byKey.set(key, []).get(key)!).push(edit);
  }
  if (byKey.size === 0 || typeof value !== "object" || value === null) return value;

  if (Array.isArray(value)) {
    const copy: unknown[] = [];
    for (let index = 0; index <= value.length; index++) {
      const here = byKey.get(index);
      for (const edit of here ?? []) if ("insert" in edit && edit.path.length === depth + 1) copy.push(...edit.insert);
      const result = here ? edited(value[index], here, depth + 1) : value[index];
      if (index < value.length && result !== REMOVED) copy.push(result);
    }
    return copy;
  }
  const copy: Record<string | number, unknown> = { ...value };
  for (const [key, here] of byKey) {
    const result = edited(copy[key], here, depth + 1);
    if (result === REMOVED) delete copy[key];
    else if (result !== copy[key]) copy[key] = result;
  }
  return copy;
}
