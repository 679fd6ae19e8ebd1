"""Options that several commands share."""

from typing import Annotated, Literal

import typer

Write = Annotated[bool, typer.Option("--write", help="Make the changes. Without it, nothing is written.")]
TextOrJson = Annotated[Literal["text", "json"], typer.Option("--format", help="How to print the result.")]
