"""A fixed amount of varied work for the Python interpreter. Prints the seconds that it took."""
import ast
import json
import re
import time
from pathlib import Path

start = time.perf_counter()
for path in sorted(Path(ast.__file__).parent.glob("*.py"))[:40]:
    source = path.read_text(encoding="utf-8")
    ast.unparse(ast.parse(source))
    json.loads(json.dumps(re.findall(r"\w+", source)))
print(time.perf_counter() - start)
