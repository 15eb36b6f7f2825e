import re

import pytest


@pytest.mark.parametrize("package", ["common", "cover", "points", "trees", "fuzzy", "textbook", "pipeline"])
def test_methods_share_code_only_through_common(root, package):
    source = "".join(path.read_text("utf-8") for path in (root / "rulegen/learners" / package).glob("*.py"))
    imported = set(re.findall(r"from rulegen\.learners\.(\w+)", source))
    assert imported <= {package, "common", "options", "methods"}


def test_the_search_of_cover_sees_no_classes(root):
    paths = (root / "rulegen/learners/cover").glob("*.py")
    assert [path.name for path in paths if ".classes" in path.read_text("utf-8")] == ["class_objectives.py"]
