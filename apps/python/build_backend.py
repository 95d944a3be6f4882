"""scikit-build-core, with NVIDIA's wheels as the toolkit on a machine that has none."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import (  # noqa: F401 (hooks that need no toolkit)
    build_sdist,
    get_requires_for_build_sdist,
    prepare_metadata_for_build_wheel,
)

Settings = dict[str, Any] | None


def _has_toolkit(settings: Settings) -> bool:
    """Whether a toolkit is named, or cmake/Toolkit.cmake finds one."""
    if os.environ.get("PTXRT_CUDA_HOME") or "cmake.define.PTXRT_CUDA_HOME" in (settings or {}):
        return True
    if shutil.which("cmake") is None:
        return False
    search = subprocess.run(["cmake", "-P", "cmake/Toolkit.cmake"], capture_output=True)
    return search.returncode == 0 and bool(search.stderr.strip())


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    requirements = build.get_requires_for_build_wheel(config_settings)
    if _has_toolkit(config_settings):
        return requirements
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    (compilers,) = project["optional-dependencies"]["cuda13"]
    return [*requirements, compilers.replace("[", "[nvtx,")]


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    roots = (Path(entry, "nvidia/cu13") for entry in sys.path)
    root = next((root for root in roots if (root / "include/nvrtc.h").exists()), None)
    if root is not None and not _has_toolkit(config_settings):
        config_settings = {
            "cmake.define.PTXRT_CUDA_HOME": str(root),
            "cmake.define.PTXRT_TOOLKIT_IS_TEMPORARY": "ON",
            **(config_settings or {}),
        }
    return build.build_wheel(wheel_directory, config_settings, metadata_directory)
