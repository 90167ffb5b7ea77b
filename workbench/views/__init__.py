"""Results as text and as HTML.

A result names its view: a module here with the function `text`, and a template of the same name.
The template takes its words from the module's other public functions. Views share these:

    plain       safe, wrapped and aligned text
    kit         renders `templates/` with the stylesheet from `styles/`
    templating  the Jinja environment behind `kit`
    diagram     lays out one trace as stages and rows
    steps       lays out a conversation, a row for each step
    summary     the alert, the caveats and the footer of a trace or a timeline
"""
