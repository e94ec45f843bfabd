import re
from pathlib import Path

from lib import claims

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")


def test_the_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", README, re.DOTALL)[1], {})
    assert "50 selected" in capsys.readouterr().out


def test_the_findings_are_the_checked_ones():
    register = claims.register()
    assert f"{register['concordance-ratio'].expected:.2f} times as far" in README
    assert f"holds {register['decile-phat-90'].expected:.0%} of" in README
