"""Builds the kernel. Everything else is declared in pyproject.toml."""

from Cython.Build import cythonize
from setuptools import Extension, setup

kernel = Extension(
    "hamwise.kernel.native",
    ["src/hamwise/kernel/native.pyx"],
    # Fused multiply-add would give hosts that share a store different last digits.
    extra_compile_args=["-O3", "-ffp-contract=off", "-fno-trapping-math"],
)
setup(ext_modules=cythonize([kernel], build_dir="build"))
