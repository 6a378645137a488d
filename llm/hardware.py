"""What this computer can run quickly."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits


@contextmanager
def one_thread() -> Iterator[None]:
    """For many small steps. Threads spin while they wait for one that has lost its core."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(before)


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def cpu_multiplies_bfloat16() -> bool:
    """Such a CPU is nearly three times faster in bfloat16 than in float32. Others are slower."""
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()


def cpu_multiplies_integers() -> bool:
    """Whether oneDNN has fast 8-bit kernels for it, as for any x86 CPU since 2013."""
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()
