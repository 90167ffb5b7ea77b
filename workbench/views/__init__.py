"""Results as HTML and as text. A result names its view, a module here with `text` and `html`."""
