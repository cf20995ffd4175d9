"""The number type that torch computes in, for each precision."""

import torch


def compute_dtype(precision: str, device: torch.device) -> torch.dtype:
    """What torch computes in. Emulated bf16 is slower than fp32, so "auto" avoids it."""
    if precision not in ("fastest", "auto", "int8"):
        return getattr(torch, precision)
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # torch has no public check. Without its private ones, float32 is the safe choice.
        has_bf16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
        # oneDNN does the work, and may be capped below what the processor can do.
        is_allowed = getattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: False)
        native = device.type == "cpu" and has_bf16() and is_allowed()
    return torch.bfloat16 if native else torch.float32


def autocast(precision: str, device: torch.device) -> torch.autocast:
    enabled = compute_dtype(precision, device) == torch.bfloat16
    return torch.autocast(device.type, dtype=torch.bfloat16, enabled=enabled)
