"""A fixed amount of ordinary work for the interpreter to be recorded at: workload.py ROUNDS."""

import ast
import difflib
import json
import sys
from pathlib import Path

text = Path(difflib.__file__).read_text()[:20000].rpartition("\n    def ")[0]
for _ in range(int(sys.argv[1])):
    words = ast.dump(ast.parse(text)).split()
    json.loads(json.dumps(sorted(words), indent=1))
    difflib.SequenceMatcher(None, words[:600], words[300:900]).ratio()
