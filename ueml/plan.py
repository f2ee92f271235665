"""From a config to the jobs that it needs. Each job is hashed on its own slice of the config."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from ueml.config import Config
from ueml.experiment.methods import MARKOV_ROUNDS, resolve_method
from ueml.experiment.metrics import threshold_kind
from ueml.files import read_json
from ueml.fingerprint import code_digest, digest, remembered_checksum
from ueml.jobs import PUBLISHED, Job, script_of

_SOURCE_KEYS = ("name", "source", "target", "positive", "drop", "group", "time")
_SPLIT_KEYS = ("test_share", "duplicates")
_CHAIN_SIZE = 500


class Plan:
    """The jobs of one experiment, each after the jobs that it reads."""

    def __init__(self, config: Config, home: Path) -> None:
        self.config = config
        self.home = home
        self.root = Path("results") / config["experiment"]
        self.jobs: dict[Path, Job] = {}
        parts: dict[str, list[Job]] = {}
        studies = config["studies"]
        if "comparison" in studies:
            parts |= self._comparison()
        if "bagging" in studies:
            parts["bagging"] = [self._add("bagging", "all", {}, extent=config["bagging"])]
        if "excess_risk" in studies:
            parts["excess_risk"] = [self._add("excess_risk", "all", {})]
        if "copper" in studies:
            parts["copper"] = [self._add("copper", "all", config["copper"])]
        sections: list[str | Path] = [f"ueml.report.{study}" for study in studies]
        sections.append(Path(__file__).with_name("report") / "page.html")
        self.report = self._add("report", "all", {"config": config}, parts, modules=sections)
        published = {role: parts[role] for role in parts if role in ("test", "bagging", "model")}
        self.publish = self._add("publish", "all", {}, {"report": [self.report], **published})

    def script(self, rule: str) -> Path:
        return self.home / "scripts" / script_of(rule)

    def published_files(self) -> list[str]:
        """Return the results with fixed names. Figures are known only once they are drawn."""
        if self.publish.done and (self.root / PUBLISHED).exists():
            return read_json(self.root / PUBLISHED)
        inputs = self.publish.inputs
        tables = ["scores", "summary", "tests"] * ("test" in inputs)
        tables += ["bagging"] * ("bagging" in inputs)
        return ["report.html", *(f"{name}.csv" for name in tables)]

    def _add(
        self,
        rule: str,
        name: str,
        settings: Config,
        inputs: dict[str, list[Job]] | None = None,
        *,
        extent: Config | None = None,
        unhashed: Config | None = None,
        modules: Iterable[str | Path] = (),
        without: Collection[str] = (),
        advisers: Collection[str] = (),
    ) -> Job:
        """Add a job.

        `extent` says how much work is wanted, and so do the inputs named in `advisers`: they
        change the key but not the identity, and so work that is already journalled is kept.
        """
        inputs = inputs or {}
        code = code_digest(self.script(rule), *modules, without=without)
        identities = {
            role: [job.identity for job in inputs[role]] for role in inputs.keys() - advisers
        }
        keys = {role: [job.wildcard for job in jobs] for role, jobs in inputs.items()}
        job = Job(
            self.root,
            rule,
            name,
            code,
            identity=digest(code, settings, identities),
            key=digest(extent, keys),
            settings=settings | (extent or {}) | (unhashed or {}),
            inputs={role: {job.name: job.folder for job in jobs} for role, jobs in inputs.items()},
        )
        self.jobs[job.folder] = job
        return job

    def _comparison(self) -> dict[str, list[Job]]:
        config = self.config
        data = {dataset["name"]: self._prepare(dataset) for dataset in config["datasets"]}
        fits = [
            self._fit(dataset, method, data[dataset["name"]])
            for dataset in config["datasets"]
            for method in config["methods"]
            if dataset["name"] in method.get("datasets", data)
        ]
        parts = {
            role: [job for jobs in data.values() for job in jobs[role]]
            for role in ("table", "split")
        }
        verdict = {key: config[key] for key in ("metric", "references", "alpha", "tolerance")}
        test = self._add("test", "all", verdict, {"fit": fits, "split": parts["split"]})
        parts |= {"test": [test], "fit": fits}
        if config["models"]:
            parts["model"] = [self._model(dataset, test) for dataset in config["datasets"]]
        markov = config["params"].get("markov", {})
        for study, settings, roles in (
            ("ranks", {"metric": config["metric"], "alpha": config["alpha"]}, ["test"]),
            ("claims", {"alpha": config["alpha"]}, ["test", "split"]),
            ("chain", {"size": _CHAIN_SIZE, "params": markov}, ["table", "split"]),
        ):
            if study in config["studies"]:
                parts[study] = [
                    self._add(study, "all", settings, {role: parts[role] for role in roles})
                ]
        return parts

    def _download(self, dataset: Config) -> Job:
        settings: Config = {"source": {key: dataset[key] for key in _SOURCE_KEYS if key in dataset}}
        where = {}
        if "path" in dataset:
            path = Path(dataset["path"])
            settings["sha256"] = remembered_checksum(path, Path(".snakemake/ueml/checksums"))
            settings["suffixes"] = path.suffixes
            where["path"] = str(path)
        name = dataset["name"]
        return self._add("download", name, settings | {"dataset": name}, unhashed=where)

    def _prepare(self, dataset: Config) -> dict[str, list[Job]]:
        """Return the inputs that a data set gives to its fits."""
        name = dataset["name"]
        named = {"dataset": name}
        inputs = {"table": [self._download(dataset)]}
        if leaky := dataset["smote"] == "before_split":
            inputs = {"table": [self._add("smote_before_split", name, named, inputs)]}
        settings = named | {key: dataset[key] for key in _SPLIT_KEYS}
        extent = {} if "time" in dataset else {"splits": self.config["splits"]}
        split = self._add("split", name, settings | {"leaky": leaky}, inputs, extent=extent)
        inputs = inputs | {"split": [split]}
        if dataset["smote"] == "after_split":
            inputs = inputs | {"smote": [self._add("smote", name, named, inputs)]}
        return inputs

    def _fit(self, dataset: Config, entry: Config, inputs: dict[str, list[Job]]) -> Job:
        config, method = self.config, resolve_method(entry)
        if not method.smote:
            inputs = {role: jobs for role, jobs in inputs.items() if role != "smote"}
        extent: Config = {"threshold": threshold_kind(config["metric"]), "seeds": 1, "sizes": []}
        if method.seeded:
            extent["seeds"] = config["seeds"]
        if method.rows != "all":
            extent["sizes"] = entry.get("sample_sizes", dataset["sample_sizes"])
        if method.rows == "equal":
            extent["budget"] = self._markov_budget()
        return self._add(
            "fit_baseline" if method.is_baseline else "fit",
            f"{dataset['name']}/{entry['name']}",
            {
                "dataset": dataset["name"],
                "method": entry["name"],
                "recipe": method,
                "calibrate": config["calibrate"],
            },
            inputs,
            extent=extent,
            modules=[method.module],
            # Where SMOTE feeds the method, its code is hashed through the input.
            without=["ueml.data.smote"],
        )

    def _markov_budget(self) -> dict[str, Any]:
        markov = self.config["params"].get("markov", {})
        return {
            "pilot_size": markov.get("pilot_size"),
            "n_rounds": markov.get("n_rounds", MARKOV_ROUNDS),
        }

    def _model(self, dataset: Config, test: Job) -> Job:
        settings = {"dataset": dataset["name"], "smote": dataset["smote"] != "none"}
        settings |= {key: dataset[key] for key in _SPLIT_KEYS}
        inputs = {"table": [self._download(dataset)], "test": [test]}
        recipes = {
            job.settings["method"]: job.settings["recipe"]
            for job in self.jobs.values()
            if "recipe" in job.settings and job.settings["dataset"] == dataset["name"]
        }
        methods = {name: (recipe, code_digest(recipe.module)) for name, recipe in recipes.items()}
        extent = {"methods": methods, "threshold": threshold_kind(self.config["metric"])}
        return self._add(
            "model", dataset["name"], settings, inputs, extent=extent, advisers=["test"]
        )
