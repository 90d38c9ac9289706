"""An entry for a program in this user's menu of applications."""

import re
import sys
from pathlib import Path

from PyQt6.QtCore import QFile, QStandardPaths

from experiment.errors import Refusal

DESKTOP_ENTRY = """\
[Desktop Entry]
Type=Application
Name=munin
Comment=Design, rehearse and run haptic experiments
Exec={command}
Icon=applications-science
Terminal=false
Categories=Science;
"""


def add_to_menu(program: Path) -> Path:
    """Returns the entry's file. An earlier one is replaced."""
    if sys.platform == "darwin":
        raise Refusal("There is no menu entry for macOS. Open the console with `munin console`.")
    if not program.is_file():
        raise Refusal(f"{program} is missing. Install munin again.")
    menu = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.ApplicationsLocation))
    menu.mkdir(parents=True, exist_ok=True)
    return _link(program, menu / "munin.lnk") if sys.platform == "win32" else _entry(program, menu / "munin.desktop")


def _link(program: Path, file: Path) -> Path:
    file.unlink(missing_ok=True)
    target = QFile(str(program))
    if not target.link(str(file)):
        raise Refusal(f"Cannot write {file}: {target.errorString()}")
    return file


def _entry(program: Path, file: Path) -> Path:
    """By the Desktop Entry Specification, the argument is quoted first, and then escaped as any string is."""
    if re.search(r"[=%\x00-\x1f]", str(program)):  # the first is forbidden, and GNOME finds no program with the second
        raise Refusal(f"A menu cannot start {program}. Install munin in a folder without = or % in its path.")
    quoted = '"' + re.sub(r'["`$\\]', r"\\\g<0>", str(program)) + '"'
    file.write_text(DESKTOP_ENTRY.format(command=quoted.replace("\\", "\\\\")), encoding="utf-8")
    return file
