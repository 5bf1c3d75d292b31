"""Random AMDGPU processors. The writers' defaults serve this target."""

import random
import re

from functions import IRWriter, MIRWriter, Processor

WRITERS = {"ir": IRWriter, "mir": MIRWriter}
GPUS = "tahiti bonaire hawaii fiji gfx810 gfx900 gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1010"
GPUS += " gfx1030 gfx1100 gfx1100 gfx1150 gfx1200 gfx1201 gfx1250 gfx803 gfx1012 generic"
GPU_FEATURES = {
    "+wavefrontsize64": "gfx1",
    "+real-true16": "gfx11|gfx12",
    "-real-true16": "gfx11|gfx12",
    "+enable-flat-scratch": "gfx9|gfx1",
    "-flat-for-global": "bonaire|hawaii|fiji",
    "+unaligned-access-mode": "gfx9|gfx1",
}


def random_processor(rng: random.Random) -> Processor:
    cpu = rng.choice(GPUS.split())
    chosen = [name for name, of in GPU_FEATURES.items() if re.match(of, cpu) and rng.random() < 0.3]
    return Processor(
        rng.choice(["amdgcn", "amdgcn-amd-amdpal", "amdgcn-amd-amdhsa"]), cpu, ",".join(chosen)
    )
