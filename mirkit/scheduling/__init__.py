"""What schedulers are built on. They reorder a block's instructions before allocation."""

from mirkit.scheduling.region import Node, Region
from mirkit.scheduling.scheduler import Scheduler

__all__ = ["Node", "Region", "Scheduler"]
