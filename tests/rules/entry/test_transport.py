"""A URL that was copied with the marks around it."""

import pytest

from tests.support.entry_tables import URL, assert_fixed, converted, http, put

WRAPPED = ["<%s>", "\u201c%s\u201d", '"%s"', "'%s'", "`%s`", "(%s)", "[%s]", "**%s**", "< %s >", "`<%s>`", "<%s>."]
WRAPPED += ["[the server](%s)", "<%s", "%s>", '%s"', "\u201c%s"]


@pytest.mark.parametrize("form", WRAPPED)
def test_the_marks_are_removed(project, form):
    assert_fixed(project, "bad-url", http(form % URL), http())


def test_convert_removes_them_too(project):
    entry, _ = converted(project, {"url": f"<{URL}>"})
    assert entry == http()


@pytest.mark.parametrize("inner", ["${DOCS_URL}", "http://[::1]:8080/mcp", f"{URL}/(a)"])
def test_the_urls_own_brackets_stay(project, inner):
    assert_fixed(project, "bad-url", http(f"({inner})"), http(inner))


@pytest.mark.parametrize(
    "url", ["<your-url>", "<host>/mcp", f"{URL}/<id>", "${DOCS_URL}", f"{URL}/(a)", f"{URL}?q='a'"]
)
def test_other_marks_are_left(project, url):
    put(project, http(url))
    assert "bad-url" not in project.rules()
