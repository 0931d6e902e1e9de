"""The `cubind` command, which is the generator that comes with the package."""

import os
import sys

from ._generator import GENERATOR


def main() -> None:
    os.environ.setdefault("CUBIND_TORCH_PYTHON", sys.executable)
    os.execv(GENERATOR, [str(GENERATOR), *sys.argv[1:]])


if __name__ == "__main__":
    main()
