"""Compiles what torch-mlir prints for a model, and compares the results with PyTorch's own."""

import numpy as np
import torch
from torch import nn
from torch_mlir import fx

import eggfuse

torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(2, 3, 1), nn.ReLU(), nn.Flatten(), nn.Linear(48, 5), nn.Softmax(-1)).eval()
example = torch.rand(2, 2, 4, 4)
for level, shapes, x in [
    ("linalg-on-tensors", ({0: torch.export.Dim("batch")},), torch.rand(7, 2, 4, 4)),
    ("tosa", None, example),
]:
    compiled = eggfuse.compile(
        str(fx.export_and_import(model, example, output_type=level, dynamic_shapes=shapes))
    )
    np.testing.assert_allclose(compiled(x), model(x).detach().numpy(), rtol=1e-5)
