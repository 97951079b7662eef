import { firstIndexWhere } from "../../text/binary-search.js";
import { applyEdits, type Rewrite } from "../../text/value/rewrite.js";
import type { Span } from "../../text/value/source-offsets.js";
import { isKey, isText, type Node, textsOf } from "../../text/value/tree.js";
import type { Hit } from "./hit.js";

/** Where a stand-in is in a rewritten text, and what it replaced in the text before. */
interface StandIn extends Span {
  replaced: Span;
}

/**
 * Maps positions in a rewritten value back to the value before it. Slow rules see the one, and findings point into the
 * other.
 */
export class PositionMap {
  readonly #root: Node;
  readonly #rewrite: Rewrite;
  readonly #keptChildren = new Map<Node, Node[]>();
  readonly #standIns = new Map<Node, StandIn[] | undefined>();

  /** `root` is the value before the rewrite. */
  constructor(root: Node, rewrite: Rewrite) {
    this.#root = root;
    this.#rewrite = rewrite;
  }

  /** The same hit in the value before. Where its offsets cannot be carried over, it is about the whole node around them. */
  before(hit: Hit): Hit {
    const [node, target] = [this.#nearest(hit.node), this.#nearest(hit.target)];
    const standIns = hit.start < 0 ? undefined : this.#standInsOf(hit.node);
    const match = hit.match.node ? { ...hit.match, node } : hit.match;
    if (!standIns) return { ...hit, match, node, target, start: -1, end: -1 };
    const [start, end] = [offsetBefore(standIns, hit.start, "start"), offsetBefore(standIns, hit.end, "end")];
    return { ...hit, match, node, target, start, end: Math.max(start, end) };
  }

  /**
   * Adjusts a hit so that a second rewrite never cuts a stand-in in two, and drops it if it covers nothing else. A
   * pseudonymizing hit is split around stand-ins, since they would otherwise be restored to a tool as data.
   */
  aroundStandIns(hit: Hit): Hit[] {
    const splits = hit.action === "pseudonymize";
    if (hit.start < 0) {
      if (!splits) return [hit];
      return textsOf(hit.node).flatMap((node) =>
        this.aroundStandIns({ ...hit, node, start: 0, end: node.text.length }),
      );
    }
    const standIns = this.#standInsOf(hit.node) ?? [];
    const touched = standIns.slice(
      countBefore(standIns, hit.start + 1, "end"),
      countBefore(standIns, hit.end, "start"),
    );
    if (touched.length === 0) return [hit];
    const starts = [hit.start, ...touched.map(({ end }) => end)];
    const gaps = starts
      .map((start, index) => ({ ...hit, start, end: touched[index]?.start ?? hit.end }))
      .filter(({ node, start, end }) => node.text.slice(start, end).trim() !== "");
    if (splits || gaps.length === 0) return gaps;
    return [{ ...hit, start: Math.min(hit.start, touched[0]!.start), end: Math.max(hit.end, touched.at(-1)!.end) }];
  }

  #nearest(node: Node): Node {
    return this.#counterpart(node) ?? this.#nearest(node.parent!);
  }

  /** The node that a node of the rewritten value was made from. */
  #counterpart(node: Node): Node | undefined {
    const { parent } = node;
    if (!parent) return this.#root;
    const above = this.#counterpart(parent);
    if (!above) return undefined;
    if (parent.inner === node) return above.inner;
    if (isKey(node)) return above.name;
    if (!this.#keptChildren.has(above)) {
      this.#keptChildren.set(above, above.children?.filter((child) => !this.#rewrite.drops(child)) ?? []);
    }
    const child = this.#keptChildren.get(above)![node.index];
    // An object puts its integer keys first, so rewriting such a key can change the order of the members.
    const key = child?.name && applyEdits(child.name.text, this.#rewrite.editsOf(child.name));
    return key === undefined || node.name?.text.startsWith(key) ? child : undefined;
  }

  /** Returns nothing if the node's text was not made by editing the earlier text. */
  #standInsOf(node: Node): StandIn[] | undefined {
    if (this.#standIns.has(node)) return this.#standIns.get(node);
    const earlier = this.#counterpart(node);
    let standIns: StandIn[] | undefined;
    if (earlier && isText(earlier) && applyEdits(earlier.text, this.#rewrite.editsOf(earlier)) === node.text) {
      let shift = 0;
      standIns = this.#rewrite.editsOf(earlier).map(({ text, ...replaced }) => {
        const start = replaced.start + shift;
        shift += text.length - (replaced.end - replaced.start);
        return { start, end: start + text.length, replaced };
      });
    }
    this.#standIns.set(node, standIns);
    return standIns;
  }
}

/** An offset inside a stand-in moves out to that side of what it replaced. */
function offsetBefore(standIns: readonly StandIn[], offset: number, side: keyof Span): number {
  const last = standIns[countBefore(standIns, side === "start" ? offset + 1 : offset, "start") - 1];
  if (!last) return offset;
  return offset < last.end ? last.replaced[side] : last.replaced.end + offset - last.end;
}

/** How many of these spans start, or end, before an offset. The spans are in order. */
function countBefore(spans: readonly Span[], offset: number, side: keyof Span): number {
  return firstIndexWhere(spans.length, (index) => spans[index]![side] >= offset);
}
