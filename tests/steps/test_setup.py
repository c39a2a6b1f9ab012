import shutil
from pathlib import Path

from tests.helpers import ROOT, refusal


def test_a_linked_environment_of_another_folder_is_not_emptied(here):
    for folder in "checkout/utils", "environment":
        Path(folder).mkdir(parents=True)
    shutil.copy(ROOT / "utils/setup.sh", "checkout/utils")
    Path("checkout/pyproject.toml").touch()
    Path("checkout/.venv").symlink_to(here / "environment")
    Path("environment/installed").write_text("/another/checkout 1 2\n")
    assert "remove the link" in refusal("checkout/utils/setup.sh")
    assert [path.name for path in Path("environment").iterdir()] == ["installed"]
