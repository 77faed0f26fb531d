#!/usr/bin/env python3
"""Answers as kiln-matmul does, with made-up times, to check the arithmetic of the driver."""

import json
import os
import sys

flags = dict(flag[2:].partition("=")[::2] for flag in sys.argv[1:])
operations = 2 * int(flags.get("batch", 1)) * int(flags["M"]) * int(flags["N"]) * int(flags["K"])
slowdown = 1.1 if "dynamic" in flags or "bias-relu" in flags else 1
correct = flags["type"] != "bf16bf16f32"
device = os.environ.get("MOCK_DEVICE", "Mock GPU")
print(json.dumps({"device": device, "seconds": slowdown * operations / 7e14, "correct": correct}))
sys.exit(not correct)
