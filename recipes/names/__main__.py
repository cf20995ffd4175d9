"""Builds a type model's name table: from the open data, a Wikipedia dump, or a list of names."""

import random
import shutil
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from spacy_c2f.data.name_lists import NameList
from spacy_c2f.errors import C2FError
from spacy_c2f.model.encoder import Encoder, EncoderSettings
from spacy_c2f.model.name_reader import NameReader
from spacy_c2f.model.name_table.knowledge import FILE, Knowledge
from spacy_c2f.model.name_table.table import NameTable
from spacy_c2f.model.type_model import ENGLISH, find_type_model, folder_of
from spacy_c2f.model.types import Types
from spacy_c2f.tools.output import staged_file, staged_folder

from ..wiki.corpus import read_corpus
from ..wiki.exclusion import Excluded
from ..wiki.gathering import biomedical_texts, real_texts
from .balancing import read_cases, train_balance
from .building import build_table, table_of_list
from .dump import read_dump
from .subjects import find_subjects
from .trials import Trials, cast_of
from .wiki import read_open_data

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
Model = Annotated[str, Option(help="The type model to start from. It must have a name table.")]
Output = Annotated[Path, Argument(help="A new folder, for a copy of the model with the new table.")]
Most = Annotated[int, Option(min=1, help="Keep only so many subjects, the best known.")]
Exclude = Annotated[
    list[Path] | None, Option(help="A corpus folder whose sentences stay out. Repeatable.")
]
# This differs from the type model's seed, so the model has seen fewer of these sentences.
_SEED = 1


@app.command("open")
def from_open_data(
    data: Annotated[Path, Argument(help="The folder with wiki/passages.json.gz and open/.")],
    types: Annotated[Path, Argument(help="The type model's folder. The table goes there.")],
    trials: Annotated[int, Option(help="How many texts to train the balance on.")] = 60_000,
    most: Most = 1_000_000,
    exclude: Exclude = None,
) -> None:
    """Build a table from the open data, and train its balance."""
    encoder, known = _open(str(types))
    measured, chooser = Excluded(exclude or ()), random.Random(_SEED)
    subjects = find_subjects(read_open_data(data), measured, most)
    table = build_table(subjects, encoder, known)
    real = real_texts(read_corpus(data, measured), trials, _SEED, chooser)
    biomedical, cast = biomedical_texts(data, measured, chooser), cast_of(subjects, chooser)
    cases = read_cases(Trials(real, biomedical, cast, chooser), trials, encoder, known)
    content = Knowledge(table, train_balance(cases, table, known)).to_bytes()
    with staged_file(types / FILE) as staged:
        staged.write_bytes(content)
    print(f"Wrote {len(table.entries):,} senses of {len(subjects):,} subjects to {types / FILE}.")


@app.command("dump")
def from_dump(
    dump: Annotated[Path, Argument(help="Wikipedia's pages-articles.xml.bz2.")],
    output: Output,
    model: Model = ENGLISH,
    most: Most = 1_000_000,
    exclude: Exclude = None,
) -> None:
    """Replace a model's table with one from a whole Wikipedia."""
    encoder, known = _open(model)
    knowledge = _knowledge_to_change(encoder, output)
    subjects = find_subjects(read_dump(dump), Excluded(exclude or ()), most)
    if not subjects:
        raise typer.BadParameter(f"{dump} has no page that says what its subject is.")
    _copy(model, build_table(subjects, encoder, known), knowledge, output)


@app.command("list")
def from_list(
    names: Annotated[Path, Argument(help="Names with their types, in any format of known names.")],
    output: Output,
    model: Model = ENGLISH,
    encoding: str = "utf-8",
) -> None:
    """Add your own names to a model's table, in place of the senses that it has for them."""
    encoder, _ = _open(model)
    knowledge = _knowledge_to_change(encoder, output)
    listed = NameList(encoding=encoding)
    listed.read(names)
    print(*listed.notes, sep="\n", end="\n" * bool(listed.notes))
    listed_table = table_of_list(
        [row[:2] for row in listed.names], encoder, NameReader(model, encoder)
    )
    _copy(model, knowledge.table.overlaid(listed_table), knowledge, output)


def _open(model: str) -> tuple[Encoder, Types]:
    if not (found := find_type_model(model)):
        raise typer.BadParameter(f"{model} holds no type model. Name a folder from train-types.")
    return Encoder(None, EncoderSettings()).pretrained(model, frozen=True), found.types


def _knowledge_to_change(encoder: Encoder, output: Path) -> Knowledge:
    """The encoder's name table and balance. Fails before the long build if `output` is in use."""
    if output.exists() and (output.is_file() or any(output.iterdir())):
        raise typer.BadParameter(f"{output} is in use. Name a new or empty folder.")
    if not encoder.knowledge:
        raise typer.BadParameter(
            f"{encoder.source} has no name table. Give it one with the command `open`."
        )
    return encoder.knowledge


def _copy(model: str, table: NameTable, earlier: Knowledge, output: Path) -> None:
    with staged_folder(output) as staged:
        shutil.copytree(folder_of(model), staged, dirs_exist_ok=True)
        (staged / FILE).write_bytes(Knowledge(table, earlier.balance).to_bytes())
    print(f"Wrote {len(table.entries):,} senses. Use them with: refine --encoder {output}")


if __name__ == "__main__":
    try:
        app(prog_name="python -m recipes.names")
    except C2FError as error:
        raise SystemExit(f"Error: {error}") from None
