"""The small files that describe a safetensors model, and whether it can be converted."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from protoagent.providers.embedded.errors import ModelUnavailable

_INDEX = "model.safetensors.index.json"
_REQUIRED = ("config.json", "tokenizer.json", "tokenizer_config.json")
DESCRIPTION_FILES = (*_REQUIRED, "chat_template.jinja", _INDEX)

_LLAMA3_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# llama.cpp knows how to split text only by name. With the wrong one a model runs, but badly.
_PRE_TOKENIZERS = {
    ("Digits", "ByteLevel"): "smollm",
    (_LLAMA3_SPLIT, "ByteLevel"): "llama-bpe",
    ("ByteLevel",): "gpt-2",
}
# These share Llama's tensors, and llama.cpp knows each under the same name as Transformers.
_ARCHITECTURES = ("llama", "smollm3", "granite")
_SMOLLM3_UNROTATED_EVERY = 4


@dataclass(frozen=True)
class Checkpoint:
    config: dict[str, Any]
    tokenizer: dict[str, Any]
    pre_tokenizer: str
    rope: dict[str, Any]

    @classmethod
    def read(cls, folder: Path, name: str) -> Self:
        """Refuses what cannot be converted faithfully. The weights need not be there yet."""

        def refusal(reason: str) -> ModelUnavailable:
            return ModelUnavailable(
                f"Cannot convert {name}: {reason}. Name a GGUF file, or a repository of GGUF"
                " files; most models have one whose name ends in -GGUF."
            )

        config = _read_json(folder / "config.json")
        if (architecture := config.get("model_type")) not in _ARCHITECTURES:
            known = ", ".join(_ARCHITECTURES)
            raise refusal(f"its architecture is {architecture}, and only {known} are converted")
        if architecture == "smollm3" and not _has_smollm3_layers(config):
            raise refusal("its attention layers are not laid out as SmolLM3's are")
        if config.get("quantization_config") or config.get("quantization"):
            raise refusal("its weights are already quantised")
        rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
        scaling = rope.get("rope_type", rope.get("type", "default"))
        if scaling not in ("default", "llama3"):
            raise refusal(f"its {scaling} position scaling is not supported")
        tokenizer = _read_json(folder / "tokenizer.json")
        if not (pre_tokenizer := _pre_tokenizer(tokenizer)):
            raise refusal("its tokenizer is not of SmolLM's, Llama 3's or GPT-2's kind")
        rope = {"rope_theta": config.get("rope_theta", 10_000), **rope, "rope_type": scaling}
        return cls(config, tokenizer, pre_tokenizer, rope)


def weight_files(folder: Path) -> list[str]:
    if (folder / _INDEX).is_file():
        return sorted(set(_read_json(folder / _INDEX).get("weight_map", {}).values()))
    return ["model.safetensors"]


def is_complete(folder: Path) -> bool:
    return all((folder / file).is_file() for file in (*_REQUIRED, *weight_files(folder)))


def _has_smollm3_layers(config: dict[str, Any]) -> bool:
    """A GGUF file cannot describe another layout, because llama.cpp has this one built in."""
    rotated = config.get("no_rope_layers") or []
    usual = [int(n % _SMOLLM3_UNROTATED_EVERY != 0) for n in range(1, len(rotated) + 1)]
    interval = config.get("no_rope_layer_interval", _SMOLLM3_UNROTATED_EVERY)
    same = rotated == usual and interval == _SMOLLM3_UNROTATED_EVERY
    return same and not config.get("use_sliding_window")


def _pre_tokenizer(tokenizer: dict[str, Any]) -> str | None:
    top = tokenizer.get("pre_tokenizer") or {}
    steps = top.get("pretokenizers", [top])
    if tokenizer.get("normalizer") or any(step.get("add_prefix_space") for step in steps):
        return None
    kinds = tuple(step.get("pattern", {}).get("Regex") or step.get("type") for step in steps)
    return _PRE_TOKENIZERS.get(kinds)


def _read_json(file: Path) -> dict[str, Any]:
    try:
        content = json.loads(file.read_text(encoding="utf-8"))
    except FileNotFoundError:
        raise ModelUnavailable(
            f"{file} is missing. A model is a .gguf file, or safetensors with"
            f" {', '.join(_REQUIRED)}."
        ) from None
    except ValueError as error:
        raise ModelUnavailable(f"{file} is not valid JSON: {error}.") from error
    if not isinstance(content, dict):
        raise ModelUnavailable(f"{file} does not hold a JSON object.")
    return content
