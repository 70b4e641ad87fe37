"""The command that lists the settings."""

from app.cli import options, output
lazy from core.experiment.overrides import as_text, meaning_of


def settings(
    source: options.Source = "boss-duel",
    assignments: options.Assignments = None,
    json: options.Json = False,
) -> None:
    """List every setting, with its value in an experiment."""
    experiment = options.load(source, options.overrides_from(assignments))
    values = experiment.values
    if json:
        output.print_json(values)
    else:
        rows = ((key, as_text(value), meaning_of(key)) for key, value in values.items())
        output.print_table(rows, ("Setting", "Value", "Meaning"))
