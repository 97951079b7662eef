import { setOwn } from "./plain-value.js";
import { encodeString, quoteOf, type Span, toSource } from "./source-offsets.js";
import type { Node } from "./tree.js";

export interface Edit extends Span {
  text: string;
}

/** Applies edits that are in order and do not overlap. */
export function applyEdits(text: string, edits: readonly Edit[]): string {
  let result = "";
  let at = 0;
  for (const edit of edits) {
    result += text.slice(at, edit.start) + edit.text;
    at = edit.end;
  }
  return result + text.slice(at);
}

/** Collects changes to a tree, and makes the changed value. What is not touched stays the same object, or the same bytes. */
export class Rewrite {
  private readonly edits = new Map<Node, Edit[]>();
  private readonly replacements = new Map<Node, string>();
  private readonly numbers = new Set<Node>();
  private readonly dropped = new Set<Node>();
  private readonly touched = new Set<Node>();

  constructor(private readonly root: Node) {}

  /** Edits the text of a string, number or key. Edits of one node come in order, and do not overlap. */
  edit(node: Node, edit: Edit): void {
    this.editAll(node, [edit]);
  }

  editAll(node: Node, edits: readonly Edit[]): void {
    const earlier = this.edits.get(node);
    if (earlier) for (const edit of edits) earlier.push(edit);
    else this.edits.set(node, [...edits]);
    this.touch(node);
  }

  /** Puts a string in place of a node and all that is under it. */
  replace(node: Node, text: string): void {
    this.replacements.set(node, text);
    this.touch(node);
  }

  /** Puts a number, as JSON writes it, in place of a node. A JavaScript value gets a string if it would lose digits. */
  replaceWithNumber(node: Node, digits: string): void {
    this.replace(node, digits);
    if (node.source !== undefined || String(Number(digits)) === digits) this.numbers.add(node);
  }

  /** Adds to the end of a string, after any other change to it. */
  append(node: Node, text: string): void {
    const replacement = this.replacements.get(node);
    if (replacement !== undefined) this.replace(node, replacement + text);
    else this.edit(node, { start: node.text.length, end: node.text.length, text });
  }

  drop(child: Node): void {
    this.dropped.add(child);
    this.touch(child);
  }

  drops(child: Node): boolean {
    return this.dropped.has(child);
  }

  /** The changes to a node's own text, a replacement included. */
  editsOf(node: Node): readonly Edit[] {
    const text = this.replacements.get(node);
    return text === undefined ? (this.edits.get(node) ?? []) : [{ start: 0, end: node.text.length, text }];
  }

  result(): unknown {
    return this.rebuild(this.root, false);
  }

  /** The result, made from the tree alone: whatever has become of the original's objects since it was read. */
  copy(): unknown {
    return this.rebuild(this.root, true);
  }

  private touch(node: Node): void {
    for (let at: Node | undefined = node; at && !this.touched.has(at); at = at.parent) this.touched.add(at);
  }

  /** For a node made from a JavaScript value. */
  private rebuild(node: Node, afresh: boolean): unknown {
    if (!afresh && !this.touched.has(node)) return node.original;
    const replacement = this.replacements.get(node);
    if (replacement !== undefined) return this.numbers.has(node) ? Number(replacement) : replacement;
    if (node.kind !== "object" && node.kind !== "array") {
      const edits = this.textEdits(node);
      return edits.length > 0 ? applyEdits(node.text, edits) : node.original;
    }
    const kept = this.keptChildren(node);
    if (node.kind === "array") return kept.map((child) => this.rebuild(child, afresh));
    const object = {};
    for (const child of kept) {
      setOwn(object, applyEdits(child.name!.text, this.textEdits(child.name!)), this.rebuild(child, afresh));
    }
    return object;
  }

  private textEdits(node: Node): readonly Edit[] {
    return node.inner ? this.sourceEdits(node.inner, []) : (this.edits.get(node) ?? []);
  }

  /** For a parsed node: adds the edits to the text that it was parsed from. */
  private sourceEdits(node: Node, edits: Edit[]): Edit[] {
    if (!this.touched.has(node)) return edits;
    const replacement = this.replacements.get(node);
    if (replacement !== undefined) {
      edits.push({
        start: node.start,
        end: node.end,
        text: this.numbers.has(node) ? replacement : JSON.stringify(replacement),
      });
    } else if (node.children) {
      this.containerEdits(node, node.children, edits);
    } else if (node.kind === "string") {
      for (const { start, end, text } of this.textEdits(node)) {
        edits.push({ start: toSource(node, start), end: toSource(node, end), text: encodeString(text, quoteOf(node)) });
      }
    } else if (this.edits.has(node)) {
      edits.push({
        start: node.start,
        end: node.end,
        text: JSON.stringify(applyEdits(node.text, this.textEdits(node))),
      });
    }
    return edits;
  }

  private containerEdits(node: Node, children: readonly Node[], edits: Edit[]): void {
    const lastKept = this.keptChildren(node).at(-1);
    if (!lastKept) {
      // The fields of a Pydantic model may have no closing bracket.
      edits.push({ start: startOf(children[0]!), end: Math.max(node.end - 1, children.at(-1)!.end), text: "" });
      return;
    }
    // A dropped child takes the comma after it along; those at the end take the comma before them.
    for (const child of children.slice(0, lastKept.index + 1)) {
      if (this.dropped.has(child)) {
        edits.push({ start: startOf(child), end: startOf(children[child.index + 1]!), text: "" });
        continue;
      }
      if (child.name) this.sourceEdits(child.name, edits);
      this.sourceEdits(child, edits);
    }
    if (lastKept !== children.at(-1)) edits.push({ start: lastKept.end, end: children.at(-1)!.end, text: "" });
  }

  private keptChildren(node: Node): readonly Node[] {
    const { children = [] } = node;
    const kept = this.dropped.size === 0 ? children : children.filter((child) => !this.dropped.has(child));
    if (kept.some(({ name }) => name && this.edits.has(name))) this.keepApart(kept.flatMap(({ name }) => name ?? []));
    return kept;
  }

  /** Two keys redacted to one label would lose a value, so the later ones are numbered. */
  private keepApart(keys: readonly Node[]): void {
    const uses = new Map(keys.filter((key) => !this.edits.has(key)).map((key) => [key.text, 1]));
    for (const key of keys) {
      const edits = this.edits.get(key);
      if (!edits) continue;
      const text = applyEdits(key.text, edits);
      const count = (uses.get(text) ?? 0) + 1;
      uses.set(text, count);
      if (count > 1) edits.push({ start: key.text.length, end: key.text.length, text: `#${count}` });
    }
  }
}

function startOf(child: Node): number {
  return (child.name ?? child).start;
}
