import pytest

from workbench import Finding, bash, prompt, say
from workbench.engine.findings import Where
from workbench.views import kit
from workbench.views.page import page

ODD = "<img src=x onerror=alert(1)> `<script>` $a$ \"'& \x1b[31m\r\u202e\udc80 " + "w" * 150

LOWEST_CONTRAST = """() => {
  const pen = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
  const luminance = colours => {
    for (const colour of colours) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data]
      .map(value => ((value / 255 + .055) / 1.055) ** 2.4);
    return .2126 * r + .7152 * g + .0722 * b + .05;
  };
  const behind = node =>
    node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : [];
  const written = [...document.querySelectorAll(".wb *")].filter(node =>
    getComputedStyle(node).fontSize != "0px" &&
    [...node.childNodes].some(child => child.data?.trim()));
  return Math.min(...written.map(node => {
    const text = luminance([...behind(node), getComputedStyle(node).color]);
    const ratio = luminance(behind(node)) / text;
    return Math.max(ratio, 1 / ratio);
  }));
}"""
STICKING_OUT = """() => [...document.querySelectorAll(".wb *")]
  .filter(node => node.getBoundingClientRect().right >
    document.querySelector(".wb").getBoundingClientRect().right)
  .map(node => node.outerHTML.slice(0, 80))"""


@pytest.fixture
def odd_results(bench, answering):
    """A trace and a timeline with odd text wherever a user's text goes."""
    bench.add("PreToolUse", answering(additionalContext="hello"), name="friendly")
    bench.add("PreToolUse", "if grep -q onerror; then exit 2; fi", name="guard")
    bench.add("PreToolUse", "exit 1", name="broken")
    results = (
        bench.fire(bash("onerror")),
        bench.run([prompt("go"), "ls", "make", "onerror", say("done")]),
    )
    for result in results:
        result.findings = [Finding(ODD[:50], "error", ODD, f"{ODD}\n{ODD}", Where(ODD, 1), ODD)]
        for trace in result.walk():
            trace.title = trace.subject = trace.why = ODD
            trace.input = {ODD: ODD}
            for message in trace.messages:
                message.text = message.source = ODD
            for run in trace.runs:
                run.reason = run.hook.name = run.hook.matcher = run.hook.source.label = ODD
                run.hook.fields = {"command": ODD, ODD: [ODD]}
                run.result = run.result._replace(stdout=ODD, stderr=ODD, detail=ODD)
    return results


def test_users_text_stays_text(odd_results, parsed):
    for result in odd_results:
        picture = parsed(result._repr_html_())
        assert not picture.tags & {"img", "script"}
        assert picture.attributes <= {
            "class",
            "style",
            "aria-hidden",
            "viewbox",
            "d",
            "data-workbench",
        }
        for output in (str(result), page(result)):
            assert "\\x1b[31m\\r\\u202e\\udc80" in output
            assert output.replace("\n", "").isprintable()


def test_the_stylesheet_comes_once_and_first(bench):
    trace = bench.fire("ls")
    assert trace._repr_html_() == kit.stylesheet() + kit.embed(trace)
    assert "<style" not in kit.embed(trace)
    assert "mathjax_ignore" in kit.embed(trace).partition(">")[0]


@pytest.mark.needs("chromium")
def test_a_trace_in_a_suite_row_fits_a_phone(browser, bench):
    for number in range(5):
        bench.add("PreToolUse", f"exit 0 # {number}")
    tab = browser.new_page(viewport={"width": 390, "height": 800})
    tab.set_content(page(bench.test(must_block="git push --force")))
    tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    box = tab.locator(".wb .wb").bounding_box()
    assert box["width"] > 300 and box["x"] + box["width"] <= 390
    sizes = "nodes => nodes.map(node => parseFloat(getComputedStyle(node).fontSize))"
    assert min(tab.locator("pre, code").evaluate_all(sizes)) >= 12
    tab.close()


@pytest.mark.needs("chromium")
@pytest.mark.parametrize(("palette", "width"), [("light", 360), ("dark", 600)])
def test_a_page_is_legible_and_asks_for_nothing(browser, odd_results, palette, width):
    tab = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=palette)
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    for result in odd_results:
        tab.set_content(page(result))
        stdin = tab.get_by_text("hook_event_name").first
        assert not stdin.is_visible()
        tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert stdin.is_visible()
        assert tab.evaluate(STICKING_OUT) == []
        assert tab.evaluate(LOWEST_CONTRAST) >= 4.5
    assert requests == []
    tab.close()
