"""Reading X86 functions back from llc's dumps."""

from mirkit.hooks.dumps import DumpHooks


class X86Dumps(DumpHooks):
    def local_area_offset(self) -> int:
        # The return address lies between the arguments and the locals.
        return -8 if self.target.has_feature("64bit-mode") else -4
