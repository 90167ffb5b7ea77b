"""The cell magic and the widgets, thin over the API."""
