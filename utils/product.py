"""The program that the scripts run: that of the folder BUILD, or of build/."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LOOPSMITH = Path(os.environ.get("BUILD", ROOT / "build"),
                 "bin/loopsmith").resolve()
