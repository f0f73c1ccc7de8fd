"""The feature set behind `order-spectrum` and `compositional`."""

from collections.abc import Sequence

import numpy as np

import rigbench
from rigbench import Channel, Features, Windows
from rigbench.plugins.shared.orders import layout


@rigbench.register("orders")
class Orders(Features):
    """Order and envelope order spectra over their noise floor, with resonances, impulsiveness and levels."""

    lines: layout.Lines = "orders"
    """The axis of the line spectra: `orders`, `hertz` where no speed is known, or `none` for short windows."""
    tacho: bool = True
    """0 ignores the tachometer, and refines the nominal speed from the signal."""

    @property
    def uses_tacho(self) -> bool:  # type: ignore[override]
        return self.tacho and self.lines == "orders"

    def names(self, channels: Sequence[Channel]) -> list[str]:
        return layout.column_names(channels, self.lines) + [f"tracking {name}" for name in layout.TRACKING]

    def families(self, channels: Sequence[Channel]) -> list[str]:
        blocks = layout.blocks(tuple(channels), self.lines)
        kinds = [block.kind for block in blocks for _ in range(block.columns.start, block.columns.stop)]
        return kinds + ["tracking"] * len(layout.TRACKING)

    def compute(self, windows: Windows) -> np.ndarray:
        from rigbench.plugins.shared.orders.evidence import evidence

        return np.stack([evidence(windows, index, self.lines) for index in range(len(windows.x))])
