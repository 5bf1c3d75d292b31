"""Depth-first orders of the blocks that the entry reaches."""

from __future__ import annotations

from collections.abc import Iterator

from mirkit.ir import Block, MachineFunction


def walk(function: MachineFunction) -> Iterator[tuple[Block, Block | None, bool]]:
    """Each block with its parent in the search, on entering it (True) and on leaving it."""
    if not function.blocks:
        return
    entry = function.blocks[0]
    seen = {entry}
    path = [(entry, iter(entry.successors))]
    yield entry, None, True
    while path:
        block, successors = path[-1]
        for successor in successors:
            if successor not in seen:
                seen.add(successor)
                path.append((successor, iter(successor.successors)))
                yield successor, block, True
                break
        else:
            path.pop()
            yield block, path[-1][0] if path else None, False


def preorder(function: MachineFunction) -> list[Block]:
    return [block for block, _, entering in walk(function) if entering]


def postorder(function: MachineFunction) -> list[Block]:
    return [block for block, _, entering in walk(function) if not entering]


def reverse_postorder(function: MachineFunction) -> list[Block]:
    return postorder(function)[::-1]


def strong_components(graph: dict[int, list[int]]) -> list[set[int]]:
    """The largest sets of nodes that all reach each other, by Kosaraju's two searches."""
    finished: list[int] = []
    sources: dict[int, list[int]] = {}
    path = [(-1, iter(graph))]
    while path:
        node, targets = path[-1]
        target = next(targets, None)
        if target is None:
            finished.append(path.pop()[0])
            continue
        if target not in sources:
            path.append((target, iter(graph[target])))
        sources.setdefault(target, []).append(node)
    components = []
    for root in reversed(finished):
        members, pending = set(), [root]
        while pending:
            if (node := pending.pop()) in sources:
                members.add(node)
                pending += sources.pop(node)
        if members:
            components.append(members)
    return components
