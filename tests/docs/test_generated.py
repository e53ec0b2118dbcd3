import runpy

from harness import ROOT


def test_the_published_schemas_and_the_phrasebooks_reference_are_up_to_date():
    for name, text in runpy.run_path(str(ROOT / "scripts/generate.py"))["generated"]().items():
        assert (ROOT / name).read_text(encoding="utf-8") == text, f"{name} is stale: run python scripts/generate.py"
