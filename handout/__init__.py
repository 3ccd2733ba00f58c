"""The course data's directory, with code to rebuild the data and check a solution."""

import sys
from pathlib import Path

# "python -m" puts the working directory first on sys.path, where a student's own
# feature.py or lr.py would shadow this project's.
sys.path.insert(0, str(Path(__file__).parent.parent))
