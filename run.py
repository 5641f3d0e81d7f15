"""Set everything up in .venv, then run the demo or the tests.

python run.py demo [options of `elastic-am demo`]
python run.py test [options of pytest]
"""

import ctypes.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
IN_PARALLEL = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]

# What Qt needs on Linux: each library, and its package in Debian and Ubuntu.
QT_LIBRARIES = {
    "EGL": "libegl1",
    "GL": "libgl1",
    "dbus-1": "libdbus-1-3",
    "fontconfig": "libfontconfig1",
    "glib-2.0": "libglib2.0-0",
    "xcb-cursor": "libxcb-cursor0",
    "xcb-icccm": "libxcb-icccm4",
    "xcb-keysyms": "libxcb-keysyms1",
    "xcb-shape": "libxcb-shape0",
    "xkbcommon-x11": "libxkbcommon-x11-0",
}


def main() -> int:
    verb, options = "".join(sys.argv[1:2]), sys.argv[2:]
    if verb not in ("demo", "test"):
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036  This script may be started by an older Python.
        sys.exit("Python 3.11 or newer is needed.")
    if verb == "demo":
        if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
            install_system_packages(for_tests=False)
        install("all")
        return subprocess.call([PYTHON, "-m", "napari_elastic_am", "demo", *options])
    install_system_packages(for_tests=True)
    install("all,dev")
    return subprocess.call([PYTHON, "-m", "pytest", *IN_PARALLEL, *options], cwd=ROOT)


def install(extras: str) -> None:
    """Install the project with these extras, unless that was done for this pyproject.toml."""
    stamp = VENV / f"installed-{extras}"
    wanted = os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()
    if PYTHON.exists() and stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing into {VENV}. The first time takes a few minutes.", flush=True)
    if sys.platform == "linux" and not succeeds([sys.executable, "-c", "import ensurepip"]):
        apt_install([f"python3.{sys.version_info.minor}-venv"])
    has_pip = PYTHON.exists() and succeeds([PYTHON, "-m", "pip", "--version"])
    if not has_pip and subprocess.call([sys.executable, "-m", "venv", VENV]):
        sys.exit(f"Could not create {VENV}.")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", f".[{extras}]"], cwd=ROOT):
        sys.exit("The installation failed.")
    stamp.write_bytes(wanted)


def install_system_packages(*, for_tests: bool) -> None:
    if sys.platform != "linux":
        return
    missing = [name for key, name in QT_LIBRARIES.items() if not ctypes.util.find_library(key)]
    if for_tests and not shutil.which("Xvfb"):
        missing += ["xvfb", "libgl1-mesa-dri"]
    if missing:
        apt_install(missing)
    # Apart, so that the rest is installed where these are not to be had. One test then skips.
    if for_tests and not shutil.which("chromedriver"):
        apt_install(["chromium", "chromium-driver"])


def apt_install(packages: list) -> None:
    """Install the packages where that is possible, and name them where it is not."""
    print("System packages are needed:", *packages, flush=True)
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if all(map(shutil.which, [*sudo, "apt-get"])):
        apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-y"]
        subprocess.call([*apt, "update"])
        if not subprocess.call([*apt, "install", "--no-install-recommends", *packages]):
            return
    print("They could not be installed. Install them, or their equivalents, if a later step fails.")


def succeeds(command: list) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
