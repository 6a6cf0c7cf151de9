"""Has _gapcrate_hub adapt Hugging Face's client, and what it sends with, as each is imported.

Every Python start imports this module, so it imports nothing that is not loaded by then.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WATCHED = (
    "huggingface_hub.file_download",
    "huggingface_hub._snapshot_download",
    "huggingface_hub.hf_api",
    "requests.adapters",
    "httpx",
    "httpx2",
)


class _Loader:
    """The module's own loader, with one more step."""

    def __init__(self, loader: "Any") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        __import__("_gapcrate_hub").adapt(module)


class _Watcher:
    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in _WATCHED:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    loader: Any = _Loader(spec.loader)
                    spec.loader = loader
                return spec
        return None


def install() -> None:
    # A venv's site-packages is read twice.
    if not any(isinstance(finder, _Watcher) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Watcher())
