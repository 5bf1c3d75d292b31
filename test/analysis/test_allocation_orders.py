import mirkit
from mirkit.analysis.allocation_orders import AllocationOrders


def order(class_name, limit=0):
    function = mirkit.loads("name: f\nbody: |\n  bb.0:\n", triple="x86_64-linux").functions[0]
    registers = AllocationOrders(function, limit)[function.target.register_class(class_name)]
    return " ".join(map(function.target.register_name, registers))


def test_reserved_registers_are_left_out_and_callee_saved_ones_come_last():
    assert order("gr64") == "rax rcx rdx rsi rdi r8 r9 r10 r11 rbx r14 r15 r12 r13 rbp"


def test_a_limit_keeps_the_first_ones():
    assert order("gr32", 3) == "eax ecx edx"
