"""Finds a model's files, and says how large a download is before it starts."""

import json
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from ..errors import ModelError

_FILES = ["*.json", "*.safetensors", "*.txt", "*.jinja", "*.model"]
# Left to itself, transformers downloads and runs GPU kernels from the hub.
OWN_CODE_ONLY: dict[str, Any] = {"use_kernels": False}
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "runs/*"]
_LOADING = threading.RLock()


def model_folder(
    name: str, revision: str = "", check: Callable[[Path], None] | None = None
) -> Path:
    """A local folder as it is, or a Hugging Face model. A cached one needs no network.

    `check` is given the model's config.json before its weights are downloaded.
    """
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    import huggingface_hub as hub

    def snapshot(local: bool) -> Path:
        found = hub.snapshot_download(
            name,
            revision=revision or None,
            allow_patterns=_FILES,
            ignore_patterns=_OTHER_RUNTIMES,
            local_files_only=local,
        )
        return Path(str(found))

    try:
        if _is_whole(folder := snapshot(local=True)):
            return folder
    except (OSError, ValueError):
        pass
    try:
        if check:
            check(Path(str(hub.hf_hub_download(name, "config.json"))))
        size = sum(
            hub.get_hf_file_metadata(hub.hf_hub_url(name, file)).size or 0
            for file in hub.list_repo_files(name)
            if any(fnmatch(file, pattern) for pattern in _FILES)
            and not any(fnmatch(file, pattern) for pattern in _OTHER_RUNTIMES)
        )
        amount = f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
        print(f"Downloading {name} from huggingface.co, once: {amount}.", file=sys.stderr)
        return snapshot(local=False)
    except ModelError:
        raise
    except Exception as error:  # The hub's errors, and those of its HTTP client, share no base.
        raise ModelError(
            f"Cannot download the model {name}: {str(error).strip().splitlines()[0]}. Check the "
            "name and the connection, or give the path of a folder that holds the model."
        ) from error


def check_attends(config: Path) -> None:
    """Decoding takes tokens back, which the state of a recurrent layer does not allow."""
    try:
        settings = json.loads(config.read_bytes())
    except (OSError, ValueError) as error:
        raise ModelError(f"Cannot read {config}: {error}. Choose another --model.") from error
    settings |= settings.get("text_config") or {}
    kinds = {*(settings.get("layer_types") or settings.get("layers_block_type") or ())}
    others = {kind for kind in kinds if "attention" not in kind or "linear" in kind}
    if others or (not kinds and re.search("mamba|rwkv|ssm|conv_kernel", json.dumps(settings))):
        raise ModelError(
            "This model has recurrent layers, which `embedded:` does not support. Serve it with "
            "Ollama or llama.cpp, and name it as ollama:MODEL or openai:MODEL."
        )


def _is_whole(folder: Path) -> bool:
    """An interrupted download leaves a snapshot that lacks some files."""
    weights = [path.stem for path in folder.glob("*.safetensors")]
    shards = int(weights[0].rpartition("-of-")[2]) if weights and "-of-" in weights[0] else 1
    settings = ("config.json", "tokenizer_config.json")
    return len(weights) >= shards and all((folder / name).exists() for name in settings)


@contextmanager
def loading() -> Iterator[None]:
    """Quietly, and one model at a time: transformers changes torch's default type meanwhile."""
    with _LOADING:
        from transformers.utils import logging

        logging.disable_progress_bar()
        logging.set_verbosity_error()
        yield
