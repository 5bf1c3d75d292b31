"""The interpreter: it runs MIR of any stage, on numbers.

1. `program` lifts each instruction by its meaning when it is first reached.
2. `compiler` turns that step into a Python function.
3. `machine` calls those functions, block by block and wave by wave, over `memory` and `frames`.
4. `runner` passes the `inputs` by the target's convention, and collects the results.

Every bit is tracked as defined or not, so that what hardware would hide is reported.
"""

from mirkit.execute.faults import Fault
from mirkit.execute.runner import Execution

__all__ = ["Execution", "Fault"]
