"""The adaptation methods side by side."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from experiment.cli.options import Seed
from experiment.cli.progress import tracked


def compare(
    out: Annotated[Path, Argument(metavar="OUT", help="A new folder.")],
    quick: Annotated[bool, Option("--quick", help="One path of the nine, two sizes and two repeats.")] = False,
    seed: Seed = None,
) -> None:
    """Compare the adaptation methods on scripted movements, as in appendix B of the thesis."""
    from experiment.outputs import appearing_whole

    with appearing_whole(out) as draft:
        from experiment.comparison import methods
        from experiment.comparison.report import PAGE, write_comparison

        extent = methods.QUICK if quick else methods.Extent()
        write_comparison(methods.compare(extent, seed or 0, tracked), draft)
    print(f"The comparison is {out / PAGE}. Its movements are simulated.")


COMMANDS = [compare]
