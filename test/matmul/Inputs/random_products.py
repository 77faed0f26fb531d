"""Checks random shapes, types and configs of a kernel form. Takes FORM SEED COUNT."""

import random
import subprocess
import sys

MATRIX_TYPES = ["f16f16f32", "f16f16f16", "i8i8i32", "u8u8u32"]
ALL_TYPES = [*MATRIX_TYPES, "f32f32f32", "bf16bf16f32", "i16i16i32", "i32i32i32"]
OPTIONS = ["accumulate", "transpose-a", "transpose-b", "transpose-c", "bias-relu", "dynamic"]
# What Kiln says when a config is too large for the device.
REFUSALS = ("bytes of shared memory", "does not fit", "share of a tile", "takes an aligned")


def random_size(draw):
    return draw.choice([draw.randint(1, 9), draw.randint(1, 150), 16 * draw.randint(1, 10)])


def random_config(draw, form):
    if form == "default":
        return {}
    workers = [draw.choice([1, 2, 3, 4]) for _ in range(3)]
    if form == "fragment" or draw.random() < 0.5:
        workers[2] = 1
    # A multiple of every device's cooperative matrices.
    unit, depth = {"stream": (1, 4), "simt": (4, 4)}.get(form, (16, 32))
    most = 3 if unit < 16 else 2
    return {
        "form": form,
        "workers_m": workers[0],
        "workers_n": workers[1],
        "workers_k": workers[2],
        "tile_m": workers[0] * unit * draw.randint(1, most),
        "tile_n": workers[1] * unit * draw.randint(1, most),
        "tile_k": workers[2] * depth * draw.randint(1, most - 1),
        "tile_batch": draw.choice([1, 3, 8]),
        "stages": draw.randint(1, 3 if form == "fragment" else 2),
        "prefetch": draw.choice([0, 1, 2]),
        "band": draw.choice([1, 2, 8]),
        "split_k": draw.choice([1, 1, 2, 5]),
        "pack_a": draw.choice(["no", "no", "yes"]),
        "pack_b": draw.choice(["no", "no", "yes"]),
        "vector_a": draw.choice([4, 8, 16]),
        "vector_b": draw.choice([4, 8, 16]),
    }


def skip_staging(draw, config, sizes):
    """Leaves one operand or both unstaged, which takes whole matrices and whole turns."""
    for side in draw.choice(["a", "b", "ab"]):
        config.update({f"stage_{side}": "no", f"pack_{side}": "no"})
        sizes["M" if side == "a" else "N"] = 16 * draw.randint(1, 9)
    sizes["K"] = config["tile_k"] * config["split_k"] * draw.randint(1, 3)


def random_command(draw, form):
    types = MATRIX_TYPES if form in ("shared", "fragment") else ALL_TYPES
    command = ["kiln-matmul", "--correctness", f"--type={draw.choice(types)}"]
    config, sizes = random_config(draw, form), {name: random_size(draw) for name in "MNK"}
    if form == "shared" and draw.random() < 0.35:
        skip_staging(draw, config, sizes)
    command += [f"--{name}={size}" for name, size in sizes.items()]
    command += [f"--{option}" for option in OPTIONS if draw.random() < 0.3]
    if draw.random() < 0.3:
        command.append(f"--batch={draw.randint(1, 4)}")
    knobs = ",".join(f"{knob}={value}" for knob, value in config.items())
    return [*command, f"--config={knobs}"]


def main():
    form, seed, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    draw = random.Random(f"{form} {seed}")
    passed = failed = 0
    while passed + failed < count:
        command = random_command(draw, form)
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode == 0 and result.stdout == "pass\n":
            passed += 1
        elif form == "default" or not any(text in result.stderr for text in REFUSALS):
            failed += 1
            print(" ".join(command), f"exit {result.returncode}", result.stderr[:600], sep="\n")
    print(f"{form}: {passed} right, {failed} wrong")
    return failed != 0


if __name__ == "__main__":
    sys.exit(main())
