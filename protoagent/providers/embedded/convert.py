"""Convert a safetensors model that has Llama's tensors to a Q8_0 GGUF file."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from filelock import FileLock
from gguf import GGMLQuantizationType as Kind
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from protoagent.providers.embedded.checkpoint import Checkpoint, weight_files
from protoagent.providers.embedded.errors import ModelUnavailable
from protoagent.providers.embedded.models import ProgressCallback

Weights = NDArray[np.float32]


@dataclass(frozen=True)
class _Tensor:
    name: str
    shape: tuple[int, ...]
    load: Callable[[], Weights]

    @property
    def kind(self) -> Kind:
        if len(self.shape) == 1:
            return Kind.F32
        block, _ = gguf.GGML_QUANT_SIZES[Kind.Q8_0]
        return Kind.F16 if self.shape[-1] % block else Kind.Q8_0

    @property
    def size(self) -> int:
        return math.prod(gguf.quant_shape_to_byte_shape(self.shape, self.kind))


def convert(folder: Path, target: Path, progress: ProgressCallback) -> Path:
    """Write the target whole or not at all, with one tensor in memory at a time."""
    checkpoint = Checkpoint.read(folder, str(folder))
    target.parent.mkdir(parents=True, exist_ok=True)
    unfinished = target.with_suffix(".incomplete")
    with FileLock(target.with_suffix(".lock")):
        if target.is_file():
            return target
        writer = gguf.GGUFWriter(unfinished, checkpoint.config["model_type"])
        try:
            _describe_model(writer, checkpoint)
            _describe_tokenizer(writer, checkpoint, folder)
            _write(writer, _tensors(checkpoint, folder), progress)
            writer.close()
            return unfinished.replace(target)
        except (KeyError, ValueError) as error:
            raise ModelUnavailable(
                f"Cannot convert {folder}: a file is damaged or incomplete ({error!r})."
                " Delete the folder and download the model again."
            ) from error
        finally:
            unfinished.unlink(missing_ok=True)


def _describe_model(writer: gguf.GGUFWriter, checkpoint: Checkpoint) -> None:
    config = checkpoint.config
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config.get("num_key_value_heads") or config["num_attention_heads"])
    writer.add_key_length(_head_size(config))
    writer.add_value_length(_head_size(config))
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base(checkpoint.rope["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config.get("attention_multiplier", 1.0))
        writer.add_embedding_scale(config.get("embedding_multiplier", 1.0))
        writer.add_residual_scale(config.get("residual_multiplier", 1.0))
        writer.add_logit_scale(config.get("logits_scaling", 1.0))


def _describe_tokenizer(writer: gguf.GGUFWriter, checkpoint: Checkpoint, folder: Path) -> None:
    tokens = {
        number: (text, gguf.TokenType.NORMAL)
        for text, number in checkpoint.tokenizer["model"]["vocab"].items()
    }
    for added in checkpoint.tokenizer.get("added_tokens", []):
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    size = checkpoint.config["vocab_size"]
    rows = [tokens.get(n, (f"[PAD{n}]", gguf.TokenType.UNUSED)) for n in range(size)]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(checkpoint.pre_tokenizer)
    writer.add_token_list([text for text, _ in rows])
    writer.add_token_types([kind for _, kind in rows])
    special = gguf.SpecialVocab(folder, load_merges=True, n_vocab=size)
    special.add_special_token.setdefault("bos", False)
    special.add_to_gguf(writer, quiet=True)


def _tensors(checkpoint: Checkpoint, folder: Path) -> list[_Tensor]:
    config = checkpoint.config
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = []
    for file in weight_files(folder):
        for source, stored in SafetensorsLocal(folder / file).tensors.items():
            if source.endswith("rotary_emb.inv_freq"):
                continue
            if not (name := names.get_name(source, try_suffixes=(".weight", ".bias"))):
                raise ModelUnavailable(f"Cannot convert {folder}: Llama has no tensor {source}.")
            rotated = ".attn_q." in name or ".attn_k." in name
            load = partial(_load_rotated, stored, config) if rotated else partial(_load, stored)
            tensors.append(_Tensor(name, stored.shape, load))
    if checkpoint.rope["rope_type"] == "llama3":
        factors = _llama3_rope_factors(checkpoint.rope, _head_size(config))
        tensors.append(_Tensor("rope_freqs.weight", factors.shape, lambda: factors))
    return tensors


def _write(writer: gguf.GGUFWriter, tensors: list[_Tensor], progress: ProgressCallback) -> None:
    for tensor in tensors:
        writer.add_tensor_info(
            tensor.name, tensor.shape, np.dtype(np.float32), tensor.size, tensor.kind
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    done, total = 0, sum(tensor.size for tensor in tensors)
    for tensor in tensors:
        writer.write_tensor_data(gguf.quantize(tensor.load(), tensor.kind))
        done += tensor.size
        progress("Converting to Q8_0", done, total)


def _load(stored: LocalTensor) -> Weights:
    values = gguf.dequantize(stored.mmap_bytes(), Kind[stored.dtype])
    return np.asarray(values, dtype=np.float32).reshape(stored.shape)


def _load_rotated(stored: LocalTensor, config: dict[str, Any]) -> Weights:
    # Transformers rotates the two halves of a head against each other, llama.cpp adjacent pairs.
    halves = _load(stored).reshape(-1, 2, _head_size(config) // 2, *stored.shape[1:])
    return halves.swapaxes(1, 2).reshape(stored.shape)


def _llama3_rope_factors(rope: dict[str, Any], head_size: int) -> Weights:
    """Divisors for the rotary frequencies: 1 for short waves, `factor` for long, a ramp between."""
    wavelengths = 2 * math.pi * rope["rope_theta"] ** (np.arange(0, head_size, 2) / head_size)
    turns = rope["original_max_position_embeddings"] / wavelengths
    kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
    return np.asarray(1 / (kept + (1 - kept) / rope["factor"]), dtype=np.float32)


def _head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])
