"""A split as it is stored: its rows, and the encoding learnt from its training rows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ueml.data.encoding import Encoder
from ueml.data.split import Split
from ueml.files import read_json, write_json


@dataclass(frozen=True)
class PreparedSplit:
    rows: Split
    encoder: Encoder

    def save(self, folder: Path, index: int) -> None:
        self.rows.save(folder / f"{index}.npy")
        write_json(folder / f"{index}.json", self.encoder.to_dict())

    @classmethod
    def load(cls, folder: Path, index: int) -> Self:
        encoder = Encoder.from_dict(read_json(folder / f"{index}.json"))
        return cls(Split.load(folder / f"{index}.npy"), encoder)
