// The shortest way to turn one array into another, by Myers' algorithm ("An O(ND) Difference Algorithm", 1986).

// Memory grows with the square of the edits. Past this many, the part that differs counts as replaced whole.
const MAX_EDITS = 2000;

/** Return steps of `{ kind: "same" | "removed" | "added", value, before, after }`, the last two being indexes. */
export function diff(old, now) {
  let head = 0;
  while (head < old.length && head < now.length && old[head] === now[head]) head++;
  let tail = 0;
  while (head + tail < Math.min(old.length, now.length) && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const [a, b] = [old.slice(head, old.length - tail), now.slice(head, now.length - tail)];
  const middle = shortestScript(a, b) ?? [...repeat("removed", a.length), ...repeat("added", b.length)];
  let [before, after] = [0, 0];
  return [...repeat("same", head), ...middle, ...repeat("same", tail)].map((kind) => ({
    kind,
    value: kind === "added" ? now[after] : old[before],
    before: kind === "added" ? undefined : before++,
    after: kind === "removed" ? undefined : after++,
  }));
}

function repeat(kind, times) {
  return Array(times).fill(kind);
}

/** `reach[edits][added]` is how far into `a` one gets with that many edits, of which that many are additions. */
function shortestScript(a, b) {
  const reach = [];
  for (let edits = 0; edits <= MAX_EDITS; edits++) {
    reach.push(new Int32Array(edits + 1));
    for (let added = 0; added <= edits; added++) {
      let x = edits ? lastEdit(reach, edits, added).x : 0;
      let y = x - edits + 2 * added;
      for (; x < a.length && y < b.length && a[x] === b[y]; y++) x++;
      reach[edits][added] = x;
      if (x >= a.length && y >= b.length) return walkBack(reach, edits, added);
    }
  }
  return null;
}

/** Return the edit that gets furthest, and where in `a` it ends. */
function lastEdit(reach, edits, added) {
  const byAdding = added > 0 ? reach[edits - 1][added - 1] : -1;
  const byRemoving = added < edits ? reach[edits - 1][added] + 1 : -1;
  return byAdding >= byRemoving ? { kind: "added", x: byAdding } : { kind: "removed", x: byRemoving };
}

function walkBack(reach, edits, added) {
  const runs = [];
  for (; edits > 0; edits--) {
    const { kind, x } = lastEdit(reach, edits, added);
    runs.push(repeat("same", reach[edits][added] - x), [kind]);
    if (kind === "added") added--;
  }
  return [repeat("same", reach[0][0]), ...runs.reverse()].flat();
}
