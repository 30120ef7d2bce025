import sys

from proofs.command import run
from proofs.sections import all_sections

if __name__ == "__main__":
    sys.exit(run(all_sections(), sys.argv[1:]))
