"""CGAN4FL with PyTorch on one thread: read JUnit and per-test LCOV, train the GAN, balance, and rank by Ochiai.

Usage: torch_gan.py JUNIT LCOV TIMES. It writes the training's own wall and CPU seconds to TIMES, as JSON.

It is tuned: fused Adam, denormals flushed, real and fake rows in one batch, and no gradients that go unused.
"""

import json
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

NOISE, HIDDEN, RATE, EPOCHS = 100, 256, 3e-4, 1000
Lines = dict[bytes, list[bytes]]


def read_failures(junit: Path) -> dict[str, bool]:
    cases = ElementTree.parse(junit).iter("testcase")
    return {f"{case.get('classname')}::{case.get('name')}": case.find("failure") is not None for case in cases}


def read_coverage(lcov: Path) -> dict[str, Lines]:
    """For each test and file, the DA lines. The report lists only lines that ran, each with a count of 1."""
    tests: dict[str, Lines] = {}
    for section in (b"\n" + lcov.read_bytes()).split(b"\nTN:")[1:]:
        name, *records = section.split(b"\nSF:")
        tests[name.decode()] = {path: lines[:-1] for path, *lines in map(bytes.split, records)}
    return tests


def context_matrix(rows: list[Lines], context: Lines) -> NDArray[np.bool_]:
    columns, count = {}, 0
    for path, lines in context.items():
        columns[path] = {line: count + offset for offset, line in enumerate(lines)}
        count += len(lines)
    matrix = np.zeros((len(rows), count), dtype=bool)
    for cells, row in zip(matrix, rows, strict=True):
        for path in row.keys() & columns.keys():
            cells[[columns[path][line] for line in columns[path].keys() & row[path]]] = True
    return matrix


def three_layers(inputs: int, activation: nn.Module, outputs: int) -> nn.Sequential:
    layers = nn.Linear(inputs, HIDDEN), nn.Linear(HIDDEN, HIDDEN), nn.Linear(HIDDEN, outputs)
    return nn.Sequential(layers[0], activation, layers[1], activation, layers[2])


def train(real: torch.Tensor) -> tuple[nn.Module, dict[str, float]]:
    rows, columns = real.shape
    generator = three_layers(NOISE, nn.ReLU(inplace=True), columns).append(nn.Tanh())
    discriminator = three_layers(columns, nn.LeakyReLU(0.2, inplace=True), 1)
    generator_adam = torch.optim.Adam(generator.parameters(), lr=RATE, fused=True)
    discriminator_adam = torch.optim.Adam(discriminator.parameters(), lr=RATE, fused=True)
    ones = torch.ones(rows, 1)
    labels = torch.cat([ones, torch.zeros(rows, 1)])
    started, cpu_started = time.perf_counter(), time.process_time()
    for _ in range(EPOCHS):
        with torch.no_grad():
            both = torch.cat([real, generator(torch.randn(rows, NOISE))])
        discriminator.requires_grad_(True)
        discriminator_adam.zero_grad()
        torch.autograd.backward(2 * cross_entropy(discriminator(both), labels))
        discriminator_adam.step()
        discriminator.requires_grad_(False)
        generator_adam.zero_grad()
        torch.autograd.backward(cross_entropy(discriminator(generator(torch.randn(rows, NOISE))), ones))
        generator_adam.step()
    return generator, {"seconds": time.perf_counter() - started, "cpu_seconds": time.process_time() - cpu_started}


def main(junit: Path, lcov: Path, times: Path) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    failed, coverage = read_failures(junit), read_coverage(lcov)
    failing_rows = [row for test, row in coverage.items() if failed[test]]
    context = min(failing_rows, key=lambda row: sum(map(len, row.values())))
    failing = context_matrix(failing_rows, context)
    passing = context_matrix([row for test, row in coverage.items() if not failed[test]], context)
    generator, spent = train(torch.from_numpy(failing).float())
    times.write_text(json.dumps(spent))
    with torch.no_grad():
        synthetic = (generator(torch.randn(max(len(passing) - len(failing), 0), NOISE)) > 0.5).numpy()
    ef, ep = failing.sum(axis=0) + synthetic.sum(axis=0), passing.sum(axis=0)
    scores = ef / np.sqrt((len(failing) + len(synthetic)) * (ef + ep))
    names = [f"{path.decode()}:{int(line[3:-2])}" for path, lines in context.items() for line in lines]
    print(json.dumps([[names[column], scores[column]] for column in np.argsort(-scores)[:10]]))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
