import asyncio

import pytest

from protoagent.providers.embedded import ModelUnavailable, is_downloaded, resolve
from protoagent.providers.embedded.sources import HubModel, choose_gguf, locate


async def test_a_gguf_repository_gives_all_shards_of_one_quant_and_then_needs_no_network(hub):
    shards = ["Q8_0/m-Q8_0-00001-of-00002.gguf", "Q8_0/m-Q8_0-00002-of-00002.gguf"]
    hub.files = {name: name.encode() for name in ["m-Q4_K_M.gguf", *shards]}
    progress = []
    assert not is_downloaded("acme/model:q8_0")

    path = await resolve("acme/model:q8_0", lambda *report: progress.append(report))

    assert [file.read_text() for file in sorted(path.parent.iterdir())] == shards
    assert progress[-1] == (f"Downloading {shards[1]}", len(shards[1]), len(shards[1]))
    hub.requests.clear()
    assert await resolve("Acme/Model:Q8_0") == await resolve("acme/model") == path
    assert hub.requests == []
    assert not is_downloaded("acme/model:Q4_K_M")
    (path.parent.parent / shards[1]).unlink()
    assert not is_downloaded("acme/model:Q8_0")


async def test_safetensors_are_converted_once_and_kept_in_the_cache(hub, cache, llama):
    hub.files = llama(sharded=True) | {"pytorch_model.bin": b"not needed"}
    path = await resolve("acme/model")
    assert path.is_relative_to(cache)
    assert path.read_bytes().startswith(b"GGUF")
    assert not any("pytorch" in request for request in hub.requests)

    hub.requests.clear()
    assert await resolve("acme/model") == path
    path.unlink()
    assert (await resolve("acme/model")).is_file()
    assert hub.requests == []


async def test_another_architecture_is_refused_before_its_weights_are_downloaded(hub, llama):
    hub.files = llama(model_type="qwen2")
    with pytest.raises(ModelUnavailable, match=r"architecture is qwen2.*GGUF"):
        await resolve("acme/model")
    assert not any("safetensors" in request for request in hub.requests)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["m-Q4_0.gguf"], "has no Q5_K_M. It has: m-Q4_0.gguf"),
        (["README.md"], "no GGUF or safetensors"),
        (["config.json", "model.safetensors"], "converted to Q8_0 only"),
    ],
)
async def test_a_repository_without_what_was_asked_for_says_so(hub, files, message):
    hub.files = dict.fromkeys(files, b"x")
    with pytest.raises(ModelUnavailable, match=message):
        await resolve("acme/model:Q5_K_M")


@pytest.mark.parametrize(
    ("where", "refusal", "message"),
    [
        ("/api/", (401, {"X-Error-Code": "RepoNotFound"}), "does not know acme/model"),
        ("/resolve/", (403, {"X-Error-Code": "GatedRepo"}), "gated.*HF_TOKEN"),
        ("/resolve/", (403, {"X-Error-Message": "By policy"}), "refused.*403: By policy"),
    ],
)
async def test_a_refused_download_names_the_cause(hub, where, refusal, message):
    hub.files, hub.refuses, hub.refusal = {"m.gguf": b"x"}, where, refusal
    with pytest.raises(ModelUnavailable, match=message):
        await resolve("acme/model")


async def test_an_unreachable_hub_is_named(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(ModelUnavailable, match=f"{hub.server_port} cannot be reached"):
        await resolve("acme/model")


WEIGHTS = bytes(range(250)) * 4


@pytest.mark.parametrize(("resumes", "ranges"), [(True, ["bytes=300-"]), (False, [])])
async def test_a_cancelled_download_goes_on_where_it_stopped(hub, resumes, ranges):
    hub.files, hub.resumes, begun = {"m.gguf": WEIGHTS}, resumes, asyncio.Event()
    hub.sends, hub.stalls = lambda body: body[:300], True
    task = asyncio.create_task(resolve("acme/model", lambda _, done, total: done and begun.set()))
    await begun.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert not is_downloaded("acme/model")
    hub.sends = bytes
    assert (await resolve("acme/model")).read_bytes() == WEIGHTS
    assert hub.ranges == ranges


async def test_a_connection_that_keeps_dropping_is_resumed(hub):
    hub.files, hub.sends = {"m.gguf": WEIGHTS}, lambda body: body[:400]
    assert (await resolve("acme/model")).read_bytes() == WEIGHTS
    assert hub.ranges == ["bytes=400-", "bytes=800-"]


async def test_a_damaged_download_is_discarded(hub):
    hub.files, hub.sends = {"m.gguf": WEIGHTS}, lambda body: body[::-1]
    with pytest.raises(ModelUnavailable, match="damaged"):
        await resolve("acme/model")
    hub.sends = bytes
    assert (await resolve("acme/model")).read_bytes() == WEIGHTS


async def test_a_local_folder_is_converted_again_when_it_changes(
    cache, llama, tmp_path, monkeypatch
):
    (folder := tmp_path / "my model").mkdir()
    for name, content in llama().items():
        (folder / name).write_bytes(content)
    for module in ("gguf.py", "agents.py"):
        (tmp_path / module).write_text("raise SystemExit('imported from the project')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".")

    assert (await resolve("my model")).is_relative_to(cache)
    assert is_downloaded("my model")
    (folder / "config.json").write_bytes(llama(rope_theta=5)["config.json"])
    assert not is_downloaded("my model")


async def test_a_gguf_file_is_used_where_it_lies(tmp_path, monkeypatch):
    (file := tmp_path / "m.gguf").touch()
    monkeypatch.setenv("HOME", str(tmp_path))
    assert await resolve("~/m.gguf") == await resolve(str(tmp_path)) == file


@pytest.mark.parametrize(
    "name", ["", "llama3", "models/m.gguf", "/no/m.gguf", "a/b/c", "~nobody0/m"]
)
async def test_a_name_that_is_nothing_shows_the_forms_that_work(name):
    assert not is_downloaded(name)
    with pytest.raises(ModelUnavailable, match="OWNER/REPO:QUANT"):
        await resolve(name)


@pytest.mark.parametrize(
    ("name", "variant"),
    [
        ("hf.co/acme/model:Q4_0", "Q4_0"),
        ("https://huggingface.co/acme/model/", None),
        ("https://huggingface.co/acme/model/blob/main/m.gguf", "m.gguf"),
        ("acme/model/q4/m.gguf", "q4/m.gguf"),
    ],
)
def test_a_name_may_be_pasted_from_the_hub(name, variant):
    assert locate(name) == HubModel("acme/model", variant)


@pytest.mark.parametrize(
    ("variant", "chosen"),
    [
        (None, "m-q4_k_m.gguf"),
        ("F16", "m-with-a-long-name.F16.gguf"),
        ("Q6_K", "m-Q6_K.gguf"),
        ("Q4", None),
        ("m-Q6_K_L.gguf", "m-Q6_K_L.gguf"),
    ],
)
def test_a_quant_picks_exactly_its_own_file(variant, chosen):
    files = ["mmproj-F16.gguf", "m-BF16.gguf", "m-with-a-long-name.F16.gguf", "m-Q6_K_L.gguf"]
    files += ["m-Q6_K.gguf", "m-q4_k_m-00001-of-00002.gguf", "m-q4_k_m.gguf"]
    assert choose_gguf(files, variant) == chosen
