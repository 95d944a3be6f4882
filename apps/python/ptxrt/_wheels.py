"""Finds the compilers in NVIDIA's wheels, whichever package installed them."""

import os
import sys

# CUDA 13's wheels share a folder. Of CUDA 12's, NVRTC's comes last, since the search for a program
# such as ptxas ends at the first folder that has NVRTC.
_FOLDERS = ("cu13", "cuda_nvcc", "nvjitlink", "cuda_nvrtc")


def toolkit_roots() -> list[str]:
    folders = (os.path.join(entry, "nvidia", name) for entry in sys.path for name in _FOLDERS)
    return [os.path.abspath(folder) for folder in folders if os.path.isdir(folder)]
