"""Packs the code that a site needs: the task's program, cloudpickle, and the caller's own modules."""

import importlib.util
import io
import marshal
import site
import sys
import sysconfig
import zipfile
from collections.abc import Iterator
from pathlib import Path

import cloudpickle

from . import _site

# The flags of a .pyc that is used without a look at its source (PEP 552). Its hash is then never read.
_UNCHECKED = (1).to_bytes(4, "little")


def program() -> bytes:
    """Gives a zip file that Python can run. With cloudpickle in it, a site needs nothing but Python."""
    sources = {"__main__.py": Path(_site.__file__), **dict(_sources(Path(cloudpickle.__file__).parent))}
    files = {name: path.read_bytes() for name, path in sources.items()}
    # Python cannot cache what it compiles from a zip file. Another version of it passes over these.
    for name, source in list(files.items()):
        header = importlib.util.MAGIC_NUMBER + _UNCHECKED + bytes(8)
        files[name + "c"] = header + marshal.dumps(compile(source, name, "exec", dont_inherit=True))
    return _zip(files)


class OwnModules:
    """The imported modules that are not installed, such as a file beside the caller's script."""

    def __init__(self) -> None:
        folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
        self._installed = [Path(folder).resolve() for folder in folders]
        self._seen = {"__main__", "__mp_main__", "cloudpickle"}
        self._imported = 0
        self._files: dict[str, bytes] = {}
        self._zipped = b""

    def zipped(self) -> bytes:
        """Gives a zip file of those imported so far, or nothing if there are none."""
        if len(sys.modules) != self._imported:
            modules, known = sys.modules.copy(), len(self._files)
            self._imported = len(modules)
            for name in modules.keys() - self._seen:
                self._add(name, getattr(modules[name], "__dict__", {}).get("__file__"))
            self._seen.update(modules)
            if len(self._files) > known:
                self._zipped = _zip(self._files)
        return self._zipped

    def _add(self, name: str, file: object) -> None:
        if not isinstance(file, str) or not file.endswith(".py") or name.partition(".")[0] in sys.stdlib_module_names:
            return
        path, parts = Path(file), name.split(".")
        is_package = path.name == "__init__.py"
        if is_package:
            path = path.parent
        # A module of a regular package comes with that. One of a folder with no __init__.py comes alone.
        if path.stem != parts[-1] or (len(parts) > 1 and (path.parent / "__init__.py").exists()) or not path.exists():
            return
        if any(path.resolve().is_relative_to(folder) for folder in self._installed) or "site-packages" in path.parts:
            return
        # Compiled code is for this machine, so such a package must be installed at the site.
        if is_package and any(path.rglob("*.so")):
            return
        for inside, source in _sources(path):
            self._files["/".join([*parts[:-1], inside])] = source.read_bytes()


def _sources(module: Path) -> Iterator[tuple[str, Path]]:
    for path in module.rglob("*.py") if module.is_dir() else [module]:
        if path.is_file():
            yield path.relative_to(module.parent).as_posix(), path


def _zip(files: dict[str, bytes]) -> bytes:
    # Python finds a package with no __init__.py only if its folder is listed.
    folders = {f"{folder}/": b"" for name in files for folder in Path(name).parents[:-1]}
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in sorted({**folders, **files}.items()):
            # With no date in it, the same code makes the same file, which a site keeps from earlier runs.
            writer.writestr(zipfile.ZipInfo(name), content)
    return archive.getvalue()
