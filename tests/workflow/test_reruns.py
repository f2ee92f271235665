import os
import shutil

import pandas as pd

# Where only the fits are in question, the report need not be drawn.
FITS = ("--until", "fit", "fit_baseline")
ALL = {"iid": 6, "iid_equal": 6, "markov": 6}


def test_one_core_gives_the_scores_of_eight(fresh, undisturbed):
    assert fresh.refits(cores=1) == ALL
    pd.testing.assert_frame_equal(fresh.scores(), undisturbed.scores(), check_exact=True)


def test_nothing_reruns_without_a_change(finished, undisturbed):
    assert not finished.refits()
    os.utime(finished.folder / "table.csv")
    shutil.rmtree(finished.folder / ".snakemake")
    assert "Nothing to be done" in finished.run(methods=["markov", "iid_equal", "iid"])
    assert finished.tracked() == undisturbed.tracked()


def test_alpha_reruns_the_tests_and_the_report_and_so_does_going_back(finished):
    before = (finished.results / "tests.csv").read_text()
    assert not finished.refits(alpha=0.2)
    assert (finished.results / "tests.csv").read_text() != before
    assert "80% intervals" in (finished.results / "report.html").read_text()
    earlier = finished.runs(state="superseded")
    assert {run.data.tags["step"] for run in earlier} == {"test", "report"}
    assert not finished.refits(alpha=0.05)
    assert (finished.results / "tests.csv").read_text() == before


def test_markov_params_refit_markov_and_iid_equal_only_for_a_new_budget(finished):
    assert finished.refits(*FITS, params={"markov": {"boost": 1.5}}) == {"markov": 6}
    assert finished.refits(*FITS, params={"markov": {"n_rounds": 3}}) == {
        "markov": 6,
        "iid_equal": 6,
    }
    states = [run.data.tags["state"] for run in finished.runs(step="fit", method="markov")]
    assert sorted(states) == ["current", "superseded", "superseded"]


def test_additions_make_only_the_new_fits(finished, undisturbed):
    other = {"name": "other", "path": "table.csv", "target": "y"}
    stump = {"name": "tree", "estimator": "sklearn.tree.DecisionTreeClassifier"}
    methods, datasets = ["iid", stump], finished.settings["datasets"]
    assert finished.refits(*FITS, methods=methods) == {"tree": 6}
    assert finished.refits(*FITS, methods=["iid"], datasets=[*datasets, other]) == {"iid": 6}
    more = {"splits": 4, "seeds": 3, "sample_sizes": [40, 60], "datasets": datasets}
    assert finished.refits(**more) == {"iid": 4 * 3 * 2 - 6}
    kept = finished.scores().query("split < 3 and seed < 2 and sample_size == 40")
    earlier = undisturbed.scores().query("method == 'iid'")
    pd.testing.assert_frame_equal(kept.reset_index(drop=True), earlier, check_exact=True)


def test_an_edited_file_refits_even_with_its_old_size_and_date(finished):
    path = finished.folder / "table.csv"
    status = path.stat()
    path.write_text(path.read_text().replace("0.1", "0.2", 1))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert finished.refits(*FITS) == ALL


def test_an_edited_module_refits_only_what_uses_it(finished, tmp_path):
    home = tmp_path / "checkout"
    for name in ("ueml", "scripts", "workflow", "config", "profiles"):
        shutil.copytree(finished.home / name, home / name)
    shutil.copy(finished.home / "Snakefile", home)
    finished.home = home
    for script in (home / "scripts").glob("*.py"):
        script.touch()
    with (home / "ueml/experiment/plain.py").open("a") as stream:
        stream.write("# An edit.\n")
    assert finished.refits(*FITS) == {"iid": 6, "iid_equal": 6}
    assert "split a_b" not in finished.output


def test_deleting_the_steps_leaves_no_figure_of_earlier_settings(finished):
    shutil.rmtree(finished.results / "steps")
    assert (finished.results / "figures/against_iid.png").exists()
    assert finished.refits(methods=["iid"]) == {"iid": 6}
    assert not (finished.results / "figures/against_iid.png").exists()


def test_a_forced_rerun_refits_and_adds_no_run(finished, undisturbed):
    assert finished.refits("--forcerun", "fit") == ALL
    assert finished.tracked() == undisturbed.tracked()
    assert not finished.runs(state="superseded")
