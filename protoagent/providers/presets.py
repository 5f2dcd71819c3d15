"""The providers that need no configuration."""

from agents.frozen import frozen

EMBEDDED = "embedded"
LOCAL_WINDOW = 16_384
"""For a model that we load. Servers default to 4,096, and a full length may not fit in memory."""


@frozen
class Preset:
    api: str = "chat"
    addresses: tuple[str, ...] = ()
    """Where it usually listens. The first that answers is used."""
    address_env: str = ""
    hosted: bool = False
    """Runs in its vendor's cloud, even when it is reached through a gateway on this machine."""
    window: int = 32_768
    """What is assumed when no source gives the window."""
    remedy: str = "Start the server, or give its address with --base-url."


def _hosted(api: str, address: str, address_env: str = "", window: int = 128_000) -> Preset:
    remedy = "Check the address, your network and HTTPS_PROXY."
    return Preset(api, (address,), address_env, hosted=True, window=window, remedy=remedy)


def _local(api: str, *ports: int, start: str, address_env: str = "") -> Preset:
    addresses = tuple(f"http://127.0.0.1:{port}" for port in ports)
    remedy = f"Start it with `{start}`, or give its address with --base-url."
    return Preset(api, addresses, address_env, remedy=remedy)


PRESETS = {
    "ollama": _local("ollama", 11434, start="ollama serve", address_env="OLLAMA_HOST"),
    # llama.cpp is moving its default port from the first of these to the second.
    "llamacpp": _local("chat", 8080, 9931, start="llama-server --jinja -m MODEL.gguf"),
    "lmstudio": _local("chat", 1234, start="lms server start"),
    "vllm": _local("chat", 8000, start="vllm serve MODEL"),
    "compatible": Preset(),
    "openai": _hosted("responses", "https://api.openai.com", "OPENAI_BASE_URL"),
    "anthropic": _hosted("messages", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", 200_000),
    "gemini": _hosted("chat", "https://generativelanguage.googleapis.com/v1beta/openai"),
    "deepseek": _hosted("chat", "https://api.deepseek.com"),
    "glm": _hosted("chat", "https://api.z.ai/api/paas/v4"),
    "kimi": _hosted("chat", "https://api.moonshot.ai"),
    "openrouter": _hosted("chat", "https://openrouter.ai/api"),
}
