"""The user's own llc, as a partner.

`program` runs it, and `pipeline` reads its list of passes. A `job` is one file on its way through
that list: it stops llc, and resumes it. `splices` plans where mirkit's passes go in, `compilation`
runs them there, and `losses` checks what llc forgets at a stop. `proofs` validates llc's passes.
"""
