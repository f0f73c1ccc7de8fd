"""A method cannot see the answer."""

import numpy as np
import pytest
from fakes import Centroid, Tones
from rogues import Pretrained, ScalesOnQuery

import rigbench

seen = []


class Spy(Centroid):
    wants_unlabelled: bool = False

    def needs(self):
        return rigbench.Needs(unlabelled=self.wants_unlabelled)

    def fit(self, support, validation):
        super().fit(support, validation)
        self.support = support

    def predict_proba(self, query):
        seen.append((self.support, query, self.context))
        return super().predict_proba(query)


def spied(protocol, method=None):
    seen.clear()
    rows = rigbench.run(Tones(), method or Spy(), protocol, seeds=[1], episodes=1, jobs=0, out=None).rows
    return rows[0], *seen[0]


def test_the_query_has_no_labels_and_no_names():
    _, support, query, _ = spied("run-disjoint")
    assert support.y.tolist() == np.repeat(range(4), 12).tolist()
    for attribute in ("y", "levels"):
        with pytest.raises(AttributeError, match="no labels"):
            getattr(query, attribute)
    assert "gear-0" not in repr(vars(query)) + repr(vars(support))


def test_query_bags_come_shuffled_under_fresh_codes_and_are_put_back():
    row, support, query, _ = spied("run-disjoint")
    assert query.run.tolist() == np.repeat(range(12), 4).tolist()
    model = Centroid()
    model.fit(support, None)
    classes_as_given = model.predict_proba(query).argmax(axis=1).tolist()
    assert classes_as_given != sorted(classes_as_given)
    assert row.predictions.probabilities.argmax(axis=1).tolist() == sorted(classes_as_given)


def test_a_window_bag_does_not_tell_which_windows_share_its_run():
    _, _, query, _ = spied("run-holdout")
    assert len(set(query.run)) == len(query)
    assert not query.order.any()


def test_batches_are_read_only():
    _, support, query, _ = spied("run-disjoint")
    for array in (support.x, support.y, query.x):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_a_method_that_scales_on_the_query_batch_is_caught():
    results = rigbench.run(Tones(noise=2), [ScalesOnQuery(), Centroid()], "cross-speed", jobs=0, out=None)
    by_method = {(row.header.method, row.header.status) for row in results.rows}
    assert by_method == {("scales-on-query", "failed"), ("centroid", "ok")}
    assert "without the other query bags" in results.rows[0].header.reason


def test_unlabelled_runs_reach_only_a_method_that_asks():
    assert spied("cross-speed:unlabelled=3")[3].unlabelled is None
    row, _, _, context = spied("cross-speed:unlabelled=3", Spy(wants_unlabelled=True))
    assert len(context.unlabelled) == 3 * 4
    assert context.unlabelled.truth is None
    assert row.header.uses == ("unlabelled",)


def test_an_encoder_is_trained_once_a_fold_and_seed_and_never_on_test_classes(fit_log):
    methods, protocols = [Pretrained(), Pretrained(sharpness=2)], ["run-disjoint:ways=2", "cross-speed:ways=2"]
    rows = rigbench.run(Tones(), methods, protocols, seeds=[1, 2], jobs=0, out=None).rows
    assert {row.header.status for row in rows} == {"ok"}
    assert sorted(path.read_text() for path in fit_log.iterdir()) == ["gear,gear_and_shaft"] * 2 + ["healthy,shaft"] * 2
    assert "Pretraining saw the query's speed_rpm values, on other classes." in rows[-1].header.notes
    rigbench.run(Tones(), Pretrained(sharpness=3), protocols, seeds=[1, 2], jobs=0, out=None)
    assert len(list(fit_log.iterdir())) == 4


def test_a_pretraining_method_without_source_classes_is_skipped_with_the_remedy():
    (row,) = rigbench.run(Tones(), Pretrained(), "run-disjoint", jobs=0, out=None).rows
    assert (row.header.status, "ways=N" in row.header.reason) == ("skipped", True)
