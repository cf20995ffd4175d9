import sys

import typer

from spacy_c2f import C2FError

from .c2fner.command import c2fner
from .fewnerd import fewnerd
from .known_names import known_names
from .learning_curve import learning_curve
from .mining_cost import mining_cost
from .muco.command import muco
from .multiconer import multiconer
from .new_labels.command import new_labels
from .pipelines import pipelines
from .readers import readers
from .speed.command import speed
from .speed.fits import fit_speed
from .speed.news import news_speed
from .together import together
from .unpack import unpack

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    unpack,
    fewnerd,
    multiconer,
    pipelines,
    c2fner,
    muco,
    new_labels,
    mining_cost,
    learning_curve,
    known_names,
    together,
    readers,
    speed,
    news_speed,
    fit_speed,
):
    app.command()(command)

if __name__ == "__main__":
    try:
        app(prog_name="python -m benchmarks")
    except (C2FError, OSError) as error:
        sys.exit(f"Error: {error}")
