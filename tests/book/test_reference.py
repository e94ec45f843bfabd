import pytest

import lib
from lib.book.reference import public_objects, result_types


@pytest.mark.parametrize("module", [lib, lib.figures, lib.datasets], ids=lambda m: m.__name__)
def test_everything_in_the_reference_has_a_docstring(module):
    objects = public_objects(module)
    assert objects
    assert [name for name, value in objects.items() if not value.__doc__] == []


def test_the_reference_finds_results_and_skips_imports():
    found = {cls.__name__ for cls in result_types(lib)}
    assert {"Selection", "Tiers", "LeagueFit", "Plan", "Separation"} <= found
    assert set(result_types(lib)) <= set(public_objects(lib).values())
    assert "load" in public_objects(lib.datasets)
    assert "check_option" not in public_objects(lib.datasets)
