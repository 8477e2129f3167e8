"""Install the programs that the tests drive, unless they are there already.

Chromium, nginx and Node are needed. Firefox and WebKit are installed on Debian, and elsewhere the
tests of one that is missing are skipped.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.browser.driver import chromium_path
from tests.browser.webdriver import firefox_path, has_webkit


def nginx_path():
    return shutil.which("nginx", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))


def with_apt(*packages):
    if not shutil.which("apt-get"):
        return False
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    steps = (["update", "-qq"], ["install", "-y", "-qq", "--no-install-recommends", *packages])
    quiet = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    return all(subprocess.run([*as_root, *quiet, *step]).returncode == 0 for step in steps)


if __name__ == "__main__":
    # Elsewhere, Ubuntu included, Playwright's own build is the surer way.
    on_debian = (
        Path("/etc/os-release").exists() and "\nID=debian" in Path("/etc/os-release").read_text()
    )
    if not chromium_path() and not (on_debian and with_apt("chromium", "fonts-dejavu-core")):
        subprocess.run(
            [sys.executable, "-m", "playwright", "install", "--with-deps", "chromium"], check=True
        )
    lacks_others = on_debian and not (firefox_path() and has_webkit())
    if lacks_others and not with_apt("firefox-esr", "webkit2gtk-driver", "xvfb"):
        sys.exit("Firefox and WebKit could not be installed.")
    if not nginx_path() and not with_apt("nginx-light"):
        sys.exit("The tests need nginx. Install it, for example with: brew install nginx")
    if not shutil.which("npm") and not with_apt("nodejs", "npm"):
        sys.exit("The tests need Node and npm. Install them, for example with: brew install node")
