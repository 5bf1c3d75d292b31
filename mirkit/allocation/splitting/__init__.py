"""Live-range splitting: cutting an interval into parts that are joined by copies."""

from mirkit.allocation.splitting.blocks import BlockSplitter
from mirkit.allocation.splitting.splitter import Remainder, Splitter
from mirkit.allocation.splitting.uses import UseBlock, Uses

__all__ = ["BlockSplitter", "Remainder", "Splitter", "UseBlock", "Uses"]
