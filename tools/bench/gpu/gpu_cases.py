"""The products to time: the fixed suite, and fresh shapes drawn from a seed."""

import random
from dataclasses import replace

from gpu_records import TYPES, Product

CUBE = Product("f16f16f32", 4096, 4096, 4096)
MIDDLE_CUBE = Product("f16f16f32", 1024, 1024, 1024)
BATCH = Product("f16f16f32", 256, 32, 256, batch=36)
RAGGED = Product("f16f16f32", 4095, 4097, 4093)
F16 = [
    CUBE,
    MIDDLE_CUBE,
    Product("f16f16f32", 256, 256, 256),
    BATCH,
    RAGGED,
    Product("f16f16f32", 16, 4096, 4096),
    Product("f16f16f32", 1, 4096, 4096),
    Product("f16f16f32", 128, 128, 65536),
]
BF16_CUBE = replace(CUBE, type="bf16bf16f32")
I8_CUBE = replace(CUBE, type="i8i8i32")
F32_CUBE = replace(CUBE, type="f32f32f32")
DYNAMIC = [replace(product, dynamic=True) for product in [*F16, BF16_CUBE, I8_CUBE, F32_CUBE]]
FUSED = [replace(product, bias_relu=True) for product in [CUBE, MIDDLE_CUBE]]
# A software device would take hours over the rest.
SMALL = [
    *(Product(name, 128, 128, 128) for name in TYPES),
    Product("f16f16f32", 64, 32, 64, batch=6),
    Product("f16f16f32", 95, 97, 93),
    Product("f16f16f32", 1, 256, 256),
]


def with_f16_result(product: Product) -> Product:
    """The form that PyTorch's `@` computes."""
    return replace(product, type="f16f16f16")


def transformer_layer(draw: random.Random) -> Product:
    tokens = draw.choice([1, 4, 8, 32, 77, 128, 197, 512, 1024, 2048])
    width = draw.choice([768, 1024, 1536, 2048, 2560, 3072, 4096])
    # The QKV, output, up and down projections.
    outputs, inputs = draw.choice([(3, 1), (1, 1), (4, 1), (1, 4)])
    return Product("f16f16f32", tokens, outputs * width, inputs * width)


def odd_sizes(draw: random.Random) -> Product:
    m, n, k = (int(2 ** draw.uniform(6, 12)) | 1 for _ in range(3))
    return Product("f16f16f32", m, n, k)


def attention_heads(draw: random.Random) -> Product:
    heads = draw.choice([8, 12, 16, 32, 64, 96])
    tokens, depth = draw.choice([64, 128, 197, 384, 512]), draw.choice([32, 64, 80, 128])
    n, k = draw.choice([(tokens, depth), (depth, tokens)])
    return Product("f16f16f32", tokens, n, k, batch=heads)


def fresh(seed: int) -> list[Product]:
    draw = random.Random(seed)
    products: list[Product] = []
    for make, total in [(transformer_layer, 8), (odd_sizes, 14), (attention_heads, 20)]:
        while len(products) < total:
            product = make(draw)
            if product not in products and product not in F16:
                products.append(product)
    return products


def groups(seed: int) -> dict[str, list[Product]]:
    return {
        "f16": F16,
        "f16-result": [with_f16_result(product) for product in F16],
        "types": [BF16_CUBE, I8_CUBE, replace(I8_CUBE, transpose_b=True), F32_CUBE],
        "fresh": fresh(seed),
        "dynamic": DYNAMIC,
        "fused": FUSED,
        "small": SMALL,
    }


def bare(variant: Product) -> Product:
    return replace(variant, bias_relu=False, dynamic=False)
