"""`reduce`: shrinking a MIR file while a test still finds it interesting.

`reducer` searches. `control_flow`, `code` and `header` offer it changes, and `oracles` judge them.
"""
