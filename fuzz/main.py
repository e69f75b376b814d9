"""Coverage-guided fuzzing of one target: `main.py NAME [libFuzzer's options]`. Run it with `make fuzz`."""

import sys

import atheris

with atheris.instrument_imports(include=["hamwise"]):
    import kernel_targets
    import mail_targets

TARGETS = {target.__name__: target for target in (*kernel_targets.TARGETS, *mail_targets.TARGETS)}

if len(sys.argv) == 1:
    print(*TARGETS)
else:
    atheris.Setup(sys.argv[:1] + sys.argv[2:], TARGETS[sys.argv[1]])
    atheris.Fuzz()
