"""Finding and loading the extension."""

import os
import sqlite3
import sys


def loadable_path() -> str:
    """The absolute path of the loadable extension."""
    return os.path.join(os.path.dirname(os.path.abspath(__file__)), "mview.so")


def load(connection: sqlite3.Connection) -> None:
    """Adds mview to a connection, and leaves it as able to load other extensions as it was."""
    if not hasattr(connection, "enable_load_extension"):
        raise sqlite3.NotSupportedError(
            f"mview: this Python ({sys.executable}) cannot load SQLite extensions; use one that "
            "can, such as Debian's, Homebrew's or conda-forge's, or build it with "
            "--enable-loadable-sqlite-extensions"
        )
    try:
        connection.load_extension(loadable_path())
        return
    except sqlite3.OperationalError as error:
        if str(error) != "not authorized":
            raise
    connection.enable_load_extension(True)
    try:
        connection.load_extension(loadable_path())
    finally:
        connection.enable_load_extension(False)
