"""Prints a manifest of Extended Yale B in which the side that the light is on is the condition.

python scripts/yale_lights.py yaleb/ > lights.csv
"""

import csv
import re
import sys
from pathlib import Path

writer = csv.writer(sys.stdout)
writer.writerow(["path", "label", "condition"])
for path in sorted(Path(sys.argv[1]).resolve().glob("*/*")):
    azimuth = re.search(r"A([+-]\d+)E", path.name)
    if azimuth and int(azimuth[1]) != 0:
        writer.writerow([path, path.parent.name, "positive" if int(azimuth[1]) > 0 else "negative"])
