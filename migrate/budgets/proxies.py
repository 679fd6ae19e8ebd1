"""Tells whether a script's SDK client goes round the proxy that its environment names."""

import re
from collections.abc import Iterator, Mapping

from migrate.budgets.model import Script
from migrate.budgets.reader import SdkFile, SdkOptions
from migrate.claude.entries import host_of
from migrate.claude.network import proxy_for
from migrate.model.loopback import is_loopback

_VALID_URL = re.compile(r"https?://(?:[\w.-]+|\[::1\])(?::\d{1,4}|:[1-5]\d{4})?(?:/.*)?")


def bypasses(script: Script, readings: list[SdkFile], env: Mapping[str, str]) -> Iterator[tuple[SdkOptions, str, str]]:
    """Each such client, with what happens and the remedy."""
    variables = {**env, **script.variables}
    url = variables.get("ANTHROPIC_BASE_URL", "")
    if not _VALID_URL.fullmatch(url):
        url = "https://api.anthropic.com"
    if is_loopback(host_of(url)) or not (proxy := proxy_for(url, variables)):
        return
    runtime = [f"{name}={value}" for name, value in variables.items() if name.startswith(("NODE_", "JAVA_", "JDK_"))]
    for reading in readings:
        language, text = reading.code.language, reading.code.text
        shebang = reading.code.source.text[:200].partition("\n")[0]
        if re.search(language.sets_proxy, " ".join([shebang, script.words, *runtime, text])):
            continue
        sdk = f"{language.title}'s Anthropic SDK"
        names = language.proxy_variables.replace("HTTPS", url.partition(":")[0].upper()).split()
        for client in reading.clients:
            # Where every client ignores the proxy, options that we cannot read may be what sets it.
            may_set_it = client.unread and not language.ignores_proxy
            if re.search(language.ignores_proxy, text) and not may_set_it:
                remedy = language.proxy_remedy.replace("VARIABLE", proxy.variable)
                yield client, f"This client of {sdk} does not use the proxy in {proxy.variable}.", remedy
            elif not any(variables.get(name) or variables.get(name.lower()) for name in names):
                message = f"{sdk} reads {names[0]}, so it does not use the proxy in {proxy.variable}."
                yield client, message, f"Set {names[0]} to the same address."
