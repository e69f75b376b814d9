"""A package, so that `setup` means this folder and not the setup.py that builds the kernel."""
