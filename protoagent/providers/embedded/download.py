"""Download a model from the Hugging Face hub into its cache."""

from pathlib import Path

import httpx2
from huggingface_hub import HfApi, constants, errors

from protoagent.providers.embedded.checkpoint import (
    DESCRIPTION_FILES,
    Checkpoint,
    is_complete,
    weight_files,
)
from protoagent.providers.embedded.errors import ModelUnavailable
from protoagent.providers.embedded.models import ProgressCallback
from protoagent.providers.embedded.resumable import download_file
from protoagent.providers.embedded.sources import (
    HubModel,
    choose_gguf,
    gguf_models,
    shards,
)

_LISTING_TIMEOUT = 30


def download(model: HubModel, progress: ProgressCallback) -> Path:
    """The model's GGUF file, or its folder of safetensors that are known to be convertible."""
    if model.accepts_conversion and (folder := next(filter(is_complete, model.snapshots()), None)):
        return folder
    try:
        return _download(model, progress)
    except (errors.HfHubHTTPError, errors.LocalEntryNotFoundError) as error:
        raise ModelUnavailable(_explain(model.repo, error)) from error
    except (httpx2.HTTPError, errors.OfflineModeIsEnabled) as error:
        raise ModelUnavailable(_unreachable(model.repo, error)) from error
    except errors.HFValidationError as error:
        raise ModelUnavailable(f"{model.repo} is not a repository's name: {error}") from error


def _download(model: HubModel, progress: ProgressCallback) -> Path:
    info = HfApi().model_info(model.repo, timeout=_LISTING_TIMEOUT)
    files = [sibling.rfilename for sibling in info.siblings or []]

    def get(file: str, report: ProgressCallback = progress) -> Path:
        return download_file(model.repo, file, report)

    if chosen := choose_gguf(files, model.variant):
        first, *_ = map(get, shards(chosen))
        return first
    if available := gguf_models(files):
        raise ModelUnavailable(
            f"{model.repo} has no {model.variant}. It has: {', '.join(available)}."
        )
    if "config.json" not in files or not any(file.endswith(".safetensors") for file in files):
        raise ModelUnavailable(
            f"{model.repo} has no GGUF or safetensors model. Name a repository of GGUF files."
        )
    if not model.accepts_conversion:
        raise ModelUnavailable(
            f"{model.repo} has no GGUF files, and is converted to Q8_0 only."
            f" Leave out {model.variant}, or name a repository of GGUF files."
        )
    described = [get(file, lambda *_: None) for file in DESCRIPTION_FILES if file in files]
    folder = described[0].parent
    Checkpoint.read(folder, model.repo)
    for file in weight_files(folder):
        get(file)
    return folder


def _explain(repo: str, error: Exception) -> str:
    if isinstance(error, errors.GatedRepoError):
        return (
            f"{repo} is gated. Accept its terms at {constants.ENDPOINT}/{repo} and set HF_TOKEN,"
            " or choose another model."
        )
    refusal = error if isinstance(error, errors.HfHubHTTPError) else error.__cause__
    if not isinstance(refusal, errors.HfHubHTTPError):
        return _unreachable(repo, refusal or error)
    status = refusal.response.status_code
    if status in (401, 404):
        return f"The hub does not know {repo}. Check the spelling; a private model needs HF_TOKEN."
    reason = refusal.server_message or refusal.response.reason_phrase
    return (
        f"The hub refused the download of {repo} (HTTP {status}: {reason})."
        " Try again later, or choose another model."
    )


def _unreachable(repo: str, error: BaseException) -> str:
    return (
        f"{repo} is not on this machine, and {constants.ENDPOINT} cannot be reached ({error})."
        " Check the connection, or name a .gguf file."
    )
