"""An editable install finds every file, so it cannot show that a wheel would lack one."""

import tomllib

from support.manual import ROOT, page

SETUP = tomllib.loads(page("pyproject.toml"))["tool"]["setuptools"]


def test_every_folder_and_data_file_is_packaged():
    missing = []
    for package, folder in SETUP["package-dir"].items():
        for path in (ROOT / folder).rglob("*.*"):
            name = ".".join((package, *path.parent.relative_to(ROOT / folder).parts))
            if path.suffix == ".py":
                missing += [path] * (name not in SETUP["packages"])
            elif path.suffix not in (".pyc", ".md"):
                missing += [path] * (not any(map(path.match, SETUP["package-data"]["*"])))
    assert missing == []
