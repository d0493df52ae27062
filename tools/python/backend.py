"""Usage: backend.py PAYLOAD_FOLDER WHEEL_FOLDER

Packs the wheel. It is also the build backend (PEP 517) through which pip installs a checkout, and
needs only the standard library.
"""

import base64
import hashlib
import io
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSION = re.findall(r'MVIEW_VERSION "(.*)"', (ROOT / "include/mview.h").read_text("utf-8"))[0]
STEM = f"sqlite_mview-{VERSION}"
METADATA = f"""\
Metadata-Version: 2.1
Name: sqlite-mview
Version: {VERSION}
Summary: Real-time materialized views for SQLite
Requires-Python: >=3.9
""".encode()


def record(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def pack(payload: Path, folder: Path) -> str:
    # The extension links to SQLite and not to Python, so it serves every Python 3.
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    paths = [*(ROOT / "tools/python/sqlite_mview").glob("*.py*"), *payload.iterdir()]
    files = {f"sqlite_mview/{path.name}": path.read_bytes() for path in sorted(paths)}
    files["sqlite_mview/py.typed"] = b""
    info = f"{STEM}.dist-info"
    files[f"{info}/METADATA"] = METADATA
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: mview\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    )
    records = "".join(record(name, content) for name, content in files.items())
    files[f"{info}/RECORD"] = f"{records}{info}/RECORD,,\n".encode()
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{STEM}-{tag}.whl", "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return f"{STEM}-{tag}.whl"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    make = ["make", "-s", f"-j{os.cpu_count() or 1}", "payload", "BUILD=build"]
    try:
        subprocess.run(make, cwd=ROOT, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(
            f"mview: {error}\nBuilding needs make, GCC 16, and the headers of SQLite and "
            "xxHash. On Debian: apt-get install make libc6-dev libsqlite3-dev libxxhash-dev"
        )
    return pack(ROOT / "build/payload", Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    with tarfile.open(Path(sdist_directory, f"{STEM}.tar.gz"), "w:gz") as archive:
        for name in ("pyproject.toml", "Makefile", "ext", "include", "tools"):
            archive.add(ROOT / name, f"{STEM}/{name}")
        entry = tarfile.TarInfo(f"{STEM}/PKG-INFO")
        entry.size = len(METADATA)
        archive.addfile(entry, io.BytesIO(METADATA))
    return f"{STEM}.tar.gz"


if __name__ == "__main__":
    pack(Path(sys.argv[1]), Path(sys.argv[2]))
