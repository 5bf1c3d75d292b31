"""What a target needs to say which generic instructions it can select, and how to get there.

`Legality` is the family of hooks, `Table` the form in which it answers, and `Editor` what its own
lowerings build with. The steps that all targets share are in `steps`.
"""

from mirkit.legalize.editor import Editor
from mirkit.legalize.failures import Unable
from mirkit.legalize.legality import Legality
from mirkit.legalize.table import Action, Ladder, Query, Step, Table

__all__ = ["Action", "Editor", "Ladder", "Legality", "Query", "Step", "Table", "Unable"]
