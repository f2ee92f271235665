"""The `ueml` command."""

import argparse
import os
import sys
from pathlib import Path

import ueml
from ueml.errors import UserError


def workflow_home() -> Path:
    """Return the folder with the Snakefile: inside an installed wheel, or the checkout."""
    package = Path(__file__).resolve().parent
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parent


def run(arguments: list[str]) -> None:
    home = workflow_home()
    # These let `--configfile config/paper.yaml` and `--profile profiles/slurm` work anywhere.
    arguments = [
        str(home / word)
        if word.startswith(("config/", "profiles/"))
        and not Path(word).exists()
        and (home / word).exists()
        else word
        for word in arguments
    ]
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(home / "Snakefile")]
    command += ["--workflow-profile", str(home / "profiles" / "default"), *arguments]
    os.execv(sys.executable, command)


def main() -> None:
    parser = argparse.ArgumentParser(prog="ueml", description=ueml.__doc__)
    parser.add_argument("--version", action="version", version=f"ueml {ueml.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser(
        "run",
        help="run the workflow in this folder",
        usage="ueml run [snakemake arguments]",
        description="Run the workflow in this folder. With no arguments, it runs the demo.",
        epilog="For your own table: ueml run --cores 8 --config data=churn.csv target=Churn",
    )
    predict = commands.add_parser("predict", help="score new rows with a saved model")
    predict.add_argument(
        "model", metavar="MODEL_DIR", type=Path, help="results/<experiment>/models/<dataset>"
    )
    predict.add_argument(
        "file", metavar="FILE", type=Path, help="the rows, in any format that ueml reads"
    )
    predict.add_argument(
        "-o",
        "--output",
        metavar="OUT.csv",
        type=Path,
        required=True,
        help="gets the columns prediction and probability",
    )
    words = sys.argv[1:]
    if words[:1] == ["run"] and not {"-h", "--help"} & set(words):
        run(words[1:])
    given = parser.parse_args(words)

    from ueml.deploy.predict import predict_file

    try:
        predict_file(given.model, given.file, given.output)
    except (UserError, OSError) as error:
        sys.exit(f"ueml: {error}")
