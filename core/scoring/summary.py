"""The record that `bench run --json` prints for a row."""

from typing import Any

import numpy as np

from rigbench.contracts.row import Row
from rigbench.scoring.control import control, leak
from rigbench.scoring.fits import chosen_values, parameter_count
from rigbench.scoring.intervals import estimate
from rigbench.scoring.metrics import headline, scores
from rigbench.scoring.outcomes import outcomes
from rigbench.scoring.specimens import specimen_warning
from rigbench.store.score_cache import cached_score


@cached_score
def summarise(row: Row) -> dict[str, Any]:
    """Plain Python values, with None for what the row lacks. `score` is the value of the headline `metric`."""
    header, stored, metric = row.header, row.predictions, headline(row)
    timed = None if header.external else stored
    macro = estimate(row, "macro_f1")
    leading = macro if metric == "macro_f1" else estimate(row, metric)

    def mean(name: str) -> float | None:
        scored = leading if name == metric else scores(row, name)
        return scored.mean if scored else None

    return {
        "dataset": header.dataset,
        "protocol": header.protocol,
        "setting": header.setting,
        "method": header.method,
        "parameters": dict(header.parameters),
        "channels": list(header.channels),
        "window": header.window,
        "windows": header.windows,
        "budget": header.budget,
        "status": header.status,
        "reason": header.reason or None,
        "tasks": len(stored.fit_s) if stored else None,
        "runs": int(np.count_nonzero(np.bincount(outcomes(row).run))) if stored else None,
        "macro_f1": macro.mean if macro else None,
        "macro_f1_sd": macro.sd if macro else None,
        "macro_f1_low": macro.low if macro else None,
        "macro_f1_high": macro.high if macro else None,
        "accuracy": mean("accuracy"),
        "fit_s": float(timed.fit_s.mean()) if timed else None,
        "predict_ms": 1000 * float(timed.predict_s.sum()) / len(outcomes(row).run) if timed else None,
        "component_macro_f1": mean("component_macro_f1"),
        "hamming_loss": mean("hamming_loss"),
        "exact_match": mean("exact_match"),
        "pc_macro_f1": mean("pc_macro_f1"),
        "metric": metric,
        "score": leading.mean if leading else None,
        "score_low": leading.low if leading else None,
        "score_high": leading.high if leading else None,
        "control": control(row).score(metric) if stored else None,
        "confound": (control(row).confound or None) if stored else None,
        "specimen_warning": (specimen_warning(row) or None) if stored else None,
        "parameter_count": parameter_count(row),
        "chosen": chosen_values(row),
        "id": header.id,
        "data_id": header.data_id,
        "variant": header.variant,
        "simulated": header.simulated,
        "leak": leak(row) or None,
        "dev": header.dev,
        "external": header.external,
        "out_of_date": header.out_of_date or None,
        "cached": row.cached,
        "notes": list(header.notes),
        "features_s": header.features_s,
        "pretrain_s": header.pretrain_s,
        "signal_s": header.signal_s,
    }
