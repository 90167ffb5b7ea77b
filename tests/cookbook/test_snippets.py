import pytest

from website import snippets
from website.pages import for_site

PAGE = """# Guide

```python
from workbench import Workbench

bench = Workbench.load("my-repo")
```

<!-- not run: it installs -->
```sh
pip install something
```

```python
bench.fire("git push -f")
```
<!-- result -->

```python
import os

print(os.path.expanduser("~"), bench.project)
```
<!-- result -->

The end.
"""


def test_blocks_share_their_names_and_show_results_without_temporary_paths():
    html = for_site(snippets.run(PAGE, "guide.md"))
    assert "Do not force-push" in html
    assert "\n/home/me /home/me/my-repo\n" in html
    assert "/workbench-" not in html and "/guide-" not in html
    assert "<!-- result -->" not in html
    assert "pip install something" in html and html.endswith("\n\nThe end.\n")


@pytest.mark.parametrize(
    ("block", "problem"),
    [
        ("```python\nassert 1 == 2\n```", "AssertionError"),
        ("```python\ndef test_it():\n    assert 1 == 2\n```", "AssertionError"),
        ("```python\nx = 1\n```\n<!-- result -->", "no result"),
        ("```sh\nworkbench check nowhere\n```", "exited 2, not 0"),
        ("```sh\nworkbench check my-repo  # exits 1\n```", "exited 0, not 1"),
        ("```sh\nmake lab\n```", "not run: WHY"),
        ("```yaml\nname: Hooks\n```", "not run: WHY"),
        ('```yaml title="my-repo/a.suite.yaml"\nmust_block: [ls]\n```', "exited 1, not 0"),
    ],
)
def test_a_block_that_is_wrong_or_cannot_be_run_fails_the_build(block, problem):
    with pytest.raises(snippets.SnippetError, match=problem):
        snippets.run(block + "\n", "guide.md")
