import gguf
import pytest

from protoagent.providers.embedded import ModelUnavailable
from protoagent.providers.embedded.convert import convert


@pytest.fixture
def converted(tmp_path):
    def run(files, progress=lambda *_: None):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        return gguf.GGUFReader(convert(tmp_path, tmp_path / "out" / "model.gguf", progress))

    return run


def values(reader, name):
    [tensor] = [tensor for tensor in reader.tensors if tensor.name == name]
    return gguf.dequantize(tensor.data, tensor.tensor_type)


def test_only_queries_and_keys_have_their_rows_paired_for_rotation(converted, llama):
    reader = converted(llama())
    rows = {part: values(reader, f"blk.0.attn_{part}.weight")[:10, 0].round() for part in "qkv"}
    assert list(rows["q"]) == list(rows["k"]) == [0, 4, 1, 5, 2, 6, 3, 7, 8, 12]
    assert list(rows["v"]) == list(range(10))


def test_matrices_are_quantised_where_their_rows_allow(converted, llama):
    kinds = {tensor.name: tensor.tensor_type.name for tensor in converted(llama()).tensors}
    assert kinds["token_embd.weight"] == "Q8_0"
    assert kinds["output_norm.weight"] == "F32"
    assert kinds["blk.0.ffn_down.weight"] == "F16"


def test_the_vocabulary_and_chat_template_come_along(converted, llama):
    fields = converted(llama()).fields
    assert fields["tokenizer.ggml.tokens"].contents()[:5] == ["a", "b", "ab", "<end>", "[PAD4]"]
    assert fields["tokenizer.ggml.eos_token_id"].contents() == 3
    assert fields["tokenizer.chat_template"].contents() == "{{ messages }}"


def test_llama_3_scaling_slows_only_the_long_waves(converted, llama):
    scaling = {"rope_type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4}
    scaling["original_max_position_embeddings"] = 128
    factors = values(converted(llama(rope_scaling=scaling)), "rope_freqs.weight")
    assert list(factors) == pytest.approx([1, 2.339, 8, 8], abs=0.001)


def test_granite_keeps_its_architecture_and_its_four_scales(converted, llama):
    scales = {"attention_multiplier": 0.25, "embedding_multiplier": 12, "logits_scaling": 8}
    fields = converted(llama(model_type="granite", residual_multiplier=0.5, **scales)).fields
    assert fields["general.architecture"].contents() == "granite"
    names = ("attention.scale", "embedding_scale", "residual_scale", "logit_scale")
    assert [fields[f"granite.{name}"].contents() for name in names] == [0.25, 12, 0.5, 8]


def test_smollm3_keeps_its_architecture(converted, llama):
    fields = converted(llama(model_type="smollm3", no_rope_layers=[1])).fields
    assert fields["general.architecture"].contents() == "smollm3"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"model_type": "smollm3", "no_rope_layers": [0]}, "attention layers"),
        ({"quantization_config": {"bits": 4}}, "already quantised"),
        ({"rope_scaling": {"type": "yarn"}}, "yarn position scaling"),
        ({"tokenizer": {"pre_tokenizer": {"type": "Metaspace"}}}, "its tokenizer"),
        ({"tokenizer": {"normalizer": {"type": "NFC"}}}, "its tokenizer"),
        ({"shapes": {"vision.weight": (32,)}}, "no tensor vision.weight"),
    ],
)
def test_what_cannot_be_converted_faithfully_is_refused(converted, llama, changes, reason):
    with pytest.raises(ModelUnavailable, match=reason):
        converted(llama(**changes))


@pytest.mark.parametrize(
    ("file", "content", "reason"),
    [
        ("config.json", b"{", "not valid JSON"),
        ("config.json", b"[]", "JSON object"),
        ("model.safetensors", b"version https://git-lfs", "damaged or incomplete"),
    ],
)
def test_a_damaged_file_is_reported(converted, llama, file, content, reason):
    with pytest.raises(ModelUnavailable, match=reason):
        converted(llama() | {file: content})


def test_a_folder_without_a_model_says_what_is_missing(converted):
    with pytest.raises(ModelUnavailable, match=r"config\.json is missing"):
        converted({})


def test_an_interrupted_conversion_leaves_no_file(converted, llama, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        converted(llama(), interrupt)
    assert [file for file in (tmp_path / "out").iterdir() if file.suffix != ".lock"] == []
