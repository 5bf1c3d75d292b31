import pytest

import mirkit
from mirkit.analysis import BlockFrequencies

# Each block's successors, and the frequencies that llc-22's print<machine-block-freq> gives.
GRAPHS = {
    "diamond": (
        ["1(1), 2(3)", "3", "3", ""],
        [18014398509481984, 4503599627370496, 13510798882111488, 18014398509481984],
    ),
    "nested loops": (
        ["1", "2", "2(7), 3(1)", "1(2), 4(1)", ""],
        [750599938244608, 2251799813685248, 18014398509481984, 2251799813685248, 750599938244608],
    ),
    "endless loop": (["1", "1"], [4398046511104, 18014398509481984]),
    "two entries": (
        ["1(1), 2(2)", "2(5), 3(1)", "1(3), 3(1)", ""],
        [7130699410999432, 16212958676065976, 18014398509481984, 7130699410999432],
    ),
    "two entries in a loop": (
        ["1", "2(1), 3(1)", "3(3), 4(1)", "2(1), 4(1)", "1(9), 5(1)", ""],
        [
            1125899907716437,
            11258999066678613,
            12009599001660984,
            18014398509481984,
            11258999066678613,
            1125899907716437,
        ],
    ),
    "unreachable": (["2", "2", ""], [18014398509481984, 0, 18014398509481984]),
}


def text_of(graph):
    blocks = [
        f"  bb.{number}:\n    successors: {', '.join(f'%bb.{s}' for s in edges.split(', ') if s)}\n"
        "    PseudoBRIND undef $x6, 0\n"
        for number, edges in enumerate(graph)
    ]
    return f"name: f\nbody: |\n{''.join(blocks)}"


@pytest.mark.parametrize("name", GRAPHS)
def test_frequencies_are_llcs_to_the_last_bit(name):
    graph, expected = GRAPHS[name]
    function = mirkit.loads(text_of(graph), triple="riscv64", verify=False)["f"]
    frequencies = function.analysis(BlockFrequencies)
    assert [frequencies[block] for block in function.blocks] == expected
