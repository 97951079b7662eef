/** One shape for a JavaScript value, a JSON text and a Python literal. Unlike an object, it keeps duplicate keys. */

import { NumberList } from "./number-list.js";

export type Path = readonly (string | number)[];

/** `literal` is true, false, null or anything else without text to check. */
export type NodeKind = "string" | "number" | "literal" | "object" | "array";

export class Node {
  /** A string's decoded text, or a number or literal as written. */
  text = "";
  children: Node[] | undefined = undefined;
  /** For a member of an object, its key: a string node whose parent is this member. */
  name: Node | undefined = undefined;
  /** Its position among its parent's children; -1 for a key, a root or the structure inside a string. */
  index = -1;
  /** The structure that a string holds, if it holds one. */
  inner: Node | undefined = undefined;
  /** The text that it was parsed from, and its place there. A node made from a JavaScript value has none. */
  source: string | undefined = undefined;
  start = 0;
  end = 0;
  /** The JavaScript value that it was made from. */
  original: unknown = undefined;

  constructor(
    public kind: NodeKind,
    public parent: Node | undefined,
  ) {}
}

export function addChild(parent: Node, child: Node): void {
  parent.children ??= [];
  child.index = parent.children.push(child) - 1;
}

/** Looks through a string to the structure that it holds. */
export function structureOf(node: Node): Node {
  return node.inner ? structureOf(node.inner) : node;
}

/** Whether a string holds `Order(id=7)` or `id=7 paid=True`. Tools return these; in an argument, such a text is code. */
export function holdsRepr({ inner, text }: Node): boolean {
  return inner !== undefined && !'{[("'.includes(text.charAt(inner.start));
}

export function isText(node: Node): boolean {
  return node.kind === "string" || node.kind === "number";
}

export function isKey(node: Node): boolean {
  return node.parent?.name === node;
}

export function pathOf(node: Node, keyText: (key: Node) => string = (key) => key.text): Path {
  const path: (string | number)[] = [];
  for (let at: Node | undefined = node; at; at = at.parent) {
    if (at.index >= 0) path.push(at.name ? keyText(at.name) : at.index);
  }
  return path.reverse();
}

/** The nearest object key above a value. */
export function keyOf(node: Node): string | undefined {
  if (isKey(node)) return undefined;
  let at: Node | undefined = node;
  while (at && !at.name) at = at.parent;
  return at?.name?.text;
}

const FIELD_NAME = /^[A-Za-z_$][A-Za-z_-]{0,39}\d{0,2}$/;

/**
 * Whether a key may be somebody's data, such as an address or a number, and so is checked. A plain field name is not.
 */
export function isDataKey(key: Node): boolean {
  return !FIELD_NAME.test(key.text);
}

/** The strings and numbers under a node, and the keys that are not plain field names, in document order. */
export function textsOf(node: Node): Node[] {
  return withNumbers(textsAndListsOf(node));
}

/** Like `textsOf`, but a `NumberList` stands for its numbers. */
export function textsAndListsOf(node: Node, found: Node[] = []): Node[] {
  const at = structureOf(node);
  if (isText(at) || at instanceof NumberList) {
    found.push(at);
    return found;
  }
  for (const child of at.children ?? []) {
    if (child.name && isDataKey(child.name)) found.push(child.name);
    textsAndListsOf(child, found);
  }
  return found;
}

/** Puts its numbers in place of each `NumberList`. With `matters`, a list is left out unless one of its numbers passes. */
export function withNumbers(nodes: Node[], matters?: (number: Node) => boolean): Node[] {
  if (!nodes.some((node) => node instanceof NumberList)) return nodes;
  return nodes.flatMap((node) => {
    if (!(node instanceof NumberList)) return node;
    return !matters || node.some(matters) ? node.children : [];
  });
}

export function rootOf(node: Node): Node {
  return node.parent ? rootOf(node.parent) : node;
}

const NODE_BYTES = 128;

/** About how many bytes a tree holds on to. It stops counting once that is past `limit`. */
export function sizeOf(node: Node, limit: number = Number.POSITIVE_INFINITY): number {
  const { text, name, inner } = node;
  let size = NODE_BYTES + 2 * text.length + (name ? sizeOf(name) : 0) + (inner ? sizeOf(inner, limit) : 0);
  if (node instanceof NumberList) return size + NODE_BYTES * node.count + 2 * (node.end - node.start);
  for (const child of node.children ?? []) {
    if (size > limit) break;
    size += sizeOf(child, limit - size);
  }
  return size;
}

export interface FieldPath {
  text: string;
  steps: readonly string[];
  optional: boolean;
}

export interface Selection {
  nodes: Node[];
  /** Whether the path broke off anywhere. A `*` over an empty list is no break. */
  missing: boolean;
}

/** Reads `items.*.note` or `note?`; gives nothing for a path with an empty step, brackets or a stray `?`. */
export function parseFieldPath(text: string): FieldPath | undefined {
  const optional = text.endsWith("?");
  const steps = (optional ? text.slice(0, -1) : text).split(".").map((step) => step.trim());
  return steps.every((step) => step === "*" || /^[^?*[\]]+$/.test(step)) ? { text, steps, optional } : undefined;
}

/** Every node on a path, both values of a duplicate key included. */
export function select(root: Node, path: FieldPath): Selection {
  let nodes = [root];
  let missing = false;
  for (const step of path.steps) {
    nodes = nodes.flatMap((node) => {
      const { kind, children = [] } = structureOf(node);
      const chosen =
        step === "*" ? children : children.filter((child) => (child.name?.text ?? `${child.index}`) === step);
      const isEmptyList = step === "*" && (kind === "array" || kind === "object");
      missing ||= chosen.length === 0 && !isEmptyList;
      return chosen;
    });
  }
  return { nodes, missing };
}
