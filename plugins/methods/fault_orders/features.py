"""The evidence for each bearing fault as features, so that it is computed once per window and cached."""

from collections.abc import Sequence

import numpy as np

from rigbench import Channel, Features, Windows
from rigbench.dsp.bearing_orders import BEARING_FAULTS

BANDS = 16
COLUMNS = (
    "analysed",
    *(f"{fault} evidence" for fault in BEARING_FAULTS),
    *(f"{fault} log depth" for fault in BEARING_FAULTS),
    *(f"log power {band}" for band in range(BANDS)),
)
ANALYSED, EVIDENCE, SEVERITY = 0, slice(1, 4), slice(4, None)


class FaultEvidence(Features):
    """For each channel: the evidence for each fault, and the depths and spectrum that tell its sizes apart."""

    def names(self, channels: Sequence[Channel]) -> list[str]:
        return [f"{channel.name} {column}" for channel in channels for column in COLUMNS]

    def compute(self, windows: Windows) -> np.ndarray:
        from rigbench.dsp.fault_lines import HEALTHY_DEPTH, find_faults
        from rigbench.dsp.spectra import log_power, mean_power

        frame = 2 * BANDS * min(max(windows.x.shape[2] // (2 * BANDS), 1), 32)
        rows = np.zeros((*windows.x.shape[:2], len(COLUMNS)))
        for index in np.ndindex(windows.x.shape[:2]):
            x = windows.x[index]
            if findings := find_faults(x, windows.sample_rate, abs(windows.speed_rpm or 0), windows.machine):
                depths = [np.sqrt(family.power) + HEALTHY_DEPTH for family in findings.families.values()]
                power = mean_power(x.astype(np.float32), frame)[1:].reshape(BANDS, -1).mean(1)
                rows[index] = [1, *findings.evidence, *np.log(depths), *log_power(power)]
        return rows.reshape(len(rows), -1)
