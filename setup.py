"""Builds the kernel. Everything else is declared in pyproject.toml."""

from runpy import run_path

from Cython.Build import cythonize
from setuptools import Extension, setup

KINDS = "src/hamwise/kernel/kinds.py"

kernel = Extension(
    "hamwise.kernel.native",
    ["src/hamwise/kernel/native.pyx"],
    depends=[KINDS],
    define_macros=[(name, str(value)) for name, value in run_path(KINDS).items() if name.isupper()],
    # Fused multiply-add would give hosts that share a store different last digits.
    extra_compile_args=["-O3", "-ffp-contract=off", "-fno-trapping-math"],
)
setup(ext_modules=cythonize([kernel], build_dir="build"))
