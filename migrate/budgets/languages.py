"""One table for each language that has an Anthropic SDK. Its patterns see code as `Code` blanks it."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from migrate.budgets import scripts
from migrate.budgets.scripts import Script
from migrate.model.source import Source

_CLOUD = "(?:Bedrock|Vertex|Foundry|AWS|Aws|GoogleCloud)?(?:Mantle)?"
NEVER = "(?!)"


class Language(NamedTuple):
    title: str  # In lower case, with `sharp` for `#`, it names the grammar in ast-grep.
    suffixes: str
    runners: str  # The programs that run it, in a command line or a shebang.
    text_kinds: str  # The grammar's comments and strings.
    imports: Callable[[Source, Script], Iterable[Path]]

    uses_sdk: str
    client: str  # It ends where the options begin. NAMES stands for each `imported_name`.
    timeout: str  # It matches one argument, and its group holds the value.
    retries: str
    import_statement: str = NEVER
    imported_name: str = r"\w+"  # Found in an `import_statement`. Its last word is the name.
    harmless: str = NEVER  # An argument that sets no timeout. Any other may hide one, which is then unknown.
    nested: str = NEVER  # An argument that holds more options, up to their opening bracket.
    harmless_nested: str = ""  # As `harmless`, inside a `nested` argument.
    copy: str = NEVER  # A method that gives a client with other options.
    separators: str = ","
    parameters: int = 0  # How many of a request's arguments come before its options.

    unit_seconds: float = 1  # What a timeout of 1 means.
    units: Mapping[str, float] = {}  # Each is a factor, by which its group is multiplied if it has one.
    default_seconds: Callable[[str], float] = lambda code: 600
    retries_timeouts: bool = True
    only_requests_take_timeout: bool = False
    note: str = ""  # Why a timeout that the user wrote may not count.

    write: tuple[str, str] = ("", "")  # The timeout and the retries as a fix adds them, with `{}` for the value.
    write_seconds: Callable[[int], str] = str
    write_first: Mapping[str, str] = {}  # Where no brackets take options: what follows `client`, and its replacement.
    write_by_hand: str = ""  # The advice, where the two do not simply stand side by side.
    fix_needs: str = ""  # What the file has to hold already.
    replaceable: str = ""  # The values that a fix may write over.

    deadline: str = NEVER  # A limit of the script's own.
    takes_deadline: str = NEVER  # Found in the arguments of a request that is handed one.

    proxy_variables: str = "HTTPS_PROXY ALL_PROXY"  # What its HTTP client reads, in either case.
    ignores_proxy: str = NEVER  # Found in the file of a client that reads none of them.
    sets_proxy: str = NEVER  # Found in a file, the command line or a variable, it makes up for that.
    proxy_remedy: str = ""


PYTHON = Language(
    title="Python",
    suffixes=".py",
    runners="python[0-9.]*|uv",
    text_kinds="comment string",
    imports=scripts.python_modules,
    uses_sdk=r"\b(?:from +|import +(?:[\w. ]{1,80}+, *+){0,20})anthropic\b",
    import_statement=r"from +anthropic[\w.]* +import +(?:\([^()]*|.*)",
    imported_name=rf"\b(?:Async)?(?:Anthropic{_CLOUD}|Client)\b(?: +as +\w+)?",
    client=rf"(?<![\w.])(?:NAMES|\w+\.(?:Async)?Anthropic{_CLOUD}|anthropic\.(?:Async)?Client)(?=\()",
    copy=r"\.with_options|\.copy(?=\(\s*(?:timeout|max_retries)\b)",
    timeout=r"timeout\s*=\s*(.*)",
    retries=r"max_retries\s*=\s*(.*)",
    harmless=r"(?!http_client)\w+\s*=|http_client\s*=\s*[\w.]+Client\((?!.*timeout)",
    # A stalled server runs out the time for reading.
    units={"None": math.inf, r"(?=.*\)\Z)[\w.]*Timeout\((?:.*read\s*=|timeout\s*=)?([^,]*).*\)": 1},
    write=("timeout={}", "max_retries={}"),
    write_seconds=lambda seconds: f"{seconds}.0",
    replaceable=r"(?!.*Timeout\()",  # One number in its place could raise its other limits.
    deadline=r"\b(?:wait_for|asyncio\.timeout|fail_after|move_on_after|signal\.alarm|signal\.setitimer)\b",
    ignores_proxy=r"(?s)\bhttp_client\s*=(?:.{0,400}?(?:trust_env\s*=\s*False|HTTPTransport\())",
    sets_proxy=r"\b(?:proxy|mounts)\s*=",
    proxy_remedy='Give its `http_client` `proxy=os.environ["VARIABLE"]`.',
)

TYPESCRIPT = Language(
    title="TypeScript",
    suffixes=".js .mjs .cjs .jsx .ts .mts .cts .tsx",
    runners="node|tsx|bun|deno",
    text_kinds="comment string template_string regex",
    imports=scripts.javascript_modules,
    uses_sdk=r"@anthropic-ai/(?:\w+-)?sdk",
    import_statement=r"(?:\{[^{}]*\}|\b\w++\W{1,40}(?:\{[^{}]*\})?)[^;\n]{0,40}?@anthropic-ai/(?:\w+-)?sdk(?!/res)",
    imported_name=r"\b(?!\w*Error\b)\w+",
    client=rf"\bnew\s+(?:NAMES|\(require\(.@anthropic-ai/sdk.\)\))(?:\.(?:default|Anthropic{_CLOUD}))?(?![\w.])",
    copy=r"\.withOptions",
    nested=r"\{",
    parameters=1,
    timeout=r"""["']?timeout["']?\s*:\s*(.*)|(timeout)$""",
    retries=r"""["']?maxRetries["']?\s*:\s*(.*)|(maxRetries)$""",
    unit_seconds=0.001,
    write=("timeout: {}", "maxRetries: {}"),
    write_seconds=lambda seconds: str(seconds * 1000),
    write_first={r"\(\s*\)|(?!\s*\()": "({ OPTIONS })"},
    deadline=r"AbortSignal\.timeout|\.abort\b|Promise\.race|setTimeout(?=[^;]{0,80}process\.exit)",
    takes_deadline=r"\bsignal\b",
    ignores_proxy="",
    sets_proxy=r"\b(?:fetchOptions|httpAgent|setGlobalDispatcher|setGlobalProxyFromEnv)\b|[{,]\s*fetch\s*[:,}]"
    r"|NODE_USE_ENV_PROXY=1|--use-env-proxy|[ /](?:bun|bunx|deno)\s",
    proxy_remedy="Give it `fetch: undici.fetch, fetchOptions: { dispatcher: new undici.ProxyAgent("
    "process.env.VARIABLE) }`, with the `undici` package.",
)

GO = Language(
    title="Go",
    suffixes=".go",
    runners="go",
    text_kinds="comment interpreted_string_literal raw_string_literal rune_literal",
    imports=scripts.go_packages,
    uses_sdk=r"github\.com/anthropics/anthropic-sdk-go",
    import_statement=r'\b\w+(?= +"github\.com/anthropics/anthropic-sdk-go(?:/v\d+)?")',
    client=r"\b(?:anthropic|NAMES)\.NewClient(?=\()",
    parameters=2,
    timeout=r"\w+\.WithRequestTimeout\((.*)\)",
    retries=r"\w+\.WithMaxRetries\((.*)\)",
    harmless=r"\w+\.With(?!HTTPClient)\w+\(|\w+\.WithHTTPClient\(&http\.Client\{(?!.*\bTimeout)",
    unit_seconds=1e-9,
    units={r"time\.Millisecond": 1e6, r"time\.Second": 1e9, r"time\.Minute": 6e10, r"time\.Hour": 3.6e12},
    retries_timeouts=False,
    write=("option.WithRequestTimeout({})", "option.WithMaxRetries({})"),
    write_seconds=lambda seconds: f"{seconds}*time.Second",
    fix_needs=r'(?s)\A(?=.*"time")(?=.*[\n(\t] *"[\w./-]+/option")',
    replaceable=r"\d|time\.",  # A variable that is left unused does not compile.
    deadline=r"context\.With(?:Timeout|Deadline)",
    takes_deadline=r"\A\((?!\s*context\.(?:Background|TODO))",
    proxy_variables="HTTPS_PROXY",
    ignores_proxy=r"(?s)\A(?=.*WithHTTPClient)(?=.*http\.Transport\{)",
    sets_proxy=r"\bProxy\s*[:=]",
    proxy_remedy="Give its transport `Proxy: http.ProxyFromEnvironment`.",
)

JAVA = Language(
    title="Java",
    suffixes=".java",
    runners="java|jbang",
    text_kinds="line_comment block_comment string_literal character_literal",
    imports=scripts.project_files,
    uses_sdk=r"\bcom\.anthropic\.",
    client=r"\bAnthropicOkHttpClient(?:Async)?(?=\s*\.(?:fromEnv|builder\(\)[^;]{0,2000}\.build)\(\))",
    copy=r"\.withOptions",
    separators=",.",  # Each call of a builder is one option.
    timeout=r"timeout\((.*)\)",
    retries=r"maxRetries\((.*)\)",
    harmless=r"\w+\(|\w+\s*->|[A-Z](?=\w*[a-z])\w++$|class$",
    parameters=1,
    units={r"[\w.]*ofMillis\((.*)\)": 0.001, r"[\w.]*ofSeconds\((.*)\)": 1, r"[\w.]*ofMinutes\((.*)\)": 60},
    write=(".timeout({})", ".maxRetries({})"),
    write_seconds=lambda seconds: f"java.time.Duration.ofSeconds({seconds})",
    write_first={r"\s*\.fromEnv\(\)": ".builder().fromEnv()OPTIONS.build()", r"\s*\.builder\(\)": r"\g<0>OPTIONS"},
    deadline=r"\borTimeout\b|\.get(?=\(\w+, *TimeUnit)",
    ignores_proxy="",
    sets_proxy=r"\.proxy\(|https\.proxyHost",
    proxy_remedy="Build it with `.proxy(new Proxy(Proxy.Type.HTTP, new InetSocketAddress(HOST, PORT)))`.",
)


def _seconds_by_tokens(code: str) -> float:
    """30 ms a token, from 30 s to 10 min. A limit that is not written out may be any."""
    limits = re.findall(r"\bMaxTokens\s*=\s*(\d[\d_]{0,9}(?=\s*[,}])|)", code)
    if not limits or "" in limits:
        return 600
    tokens = max(int(limit.replace("_", "")) for limit in limits)
    return min(600, max(30, 30 * tokens // 1000))


CSHARP = Language(
    title="C#",
    suffixes=".cs .csx",
    runners="dotnet",
    text_kinds="comment string_literal verbatim_string_literal raw_string_literal interpolated_string_expression",
    imports=scripts.project_files,
    # `Anthropic.SDK` is another library.
    uses_sdk=rf"(?s)\A(?!.*\busing Anthropic\.SDK\b).*?\bAnthropic{_CLOUD}Client\b",
    import_statement=rf"\bAnthropic{_CLOUD}Client\??\s+\w+",  # What is declared so can be given a bare `new()`.
    imported_name=r"\s\w+(?![\w?])",
    client=rf"\bnew\s+[\w.]*Anthropic{_CLOUD}Client\b|\b(?:NAMES)\s*=\s*new(?=\s*\()",
    copy=r"\.WithOptions",
    nested=r"new\s*+(?:ClientOptions)?(?:\(\))?\s*\{|\w+\s*=>\s*\w+\s+with\s*\{",
    parameters=2,
    timeout=r"Timeout\s*=\s*(.*)",
    retries=r"MaxRetries\s*=\s*(.*)",
    harmless=r"(?!HttpClient)\w+\s*=",
    units={r"[\w.]*FromMilliseconds\((.*)\)": 0.001, r"[\w.]*FromSeconds\((.*)\)": 1, r"[\w.]*FromMinutes\((.*)\)": 60},
    default_seconds=_seconds_by_tokens,
    retries_timeouts=False,
    write=("Timeout = {}", "MaxRetries = {}"),
    write_seconds=lambda seconds: f"System.TimeSpan.FromSeconds({seconds})",
    write_first={r"(\(\))?\s*\{\s*\}|(\(\))(?!\s*\{)": r"\1\2 { OPTIONS }"},
    deadline=r"CancellationTokenSource(?=\([^)])|CancelAfter|WaitAsync|Task\.WhenAny",
    takes_deadline=r"\.Token\b",
)

RUBY = Language(
    title="Ruby",
    suffixes=".rb",
    runners="ruby",
    text_kinds="comment string heredoc_body regex",
    imports=scripts.required_files,
    # `.messages(parameters: ...)` belongs to another gem.
    uses_sdk=r"(?s)\A(?!.*\.messages\(\s*parameters).*?\bAnthropic::\w*Client\b",
    client=rf"\bAnthropic::{_CLOUD}Client\.new\b",
    nested=r":?request_options(?::|\s*=>)\s*\{",
    timeout=r":?timeout(?::|\s*=>)\s*(.*)",
    retries=r":?max_retries(?::|\s*=>)\s*(.*)",
    harmless=r"(?!:?request_options):?\w+(?::|\s*=>)",
    only_requests_take_timeout=True,
    note="`create` overrides the client's `timeout`: only its own `request_options` count.",
    write=("timeout: {}", "max_retries: {}"),
    write_by_hand="request_options: {{timeout: {}, max_retries: {}}}",
    fix_needs="max_tokens",  # Other gems have a `messages.create` too.
    deadline=r"Timeout(?:\.|::)timeout",
    proxy_variables="http_proxy HTTP_PROXY",  # Net::HTTP asks for these, whatever the scheme.
)

PHP = Language(
    title="PHP",
    suffixes=".php",
    runners="php",
    text_kinds="comment string encapsed_string heredoc nowdoc",
    imports=lambda *place: [*scripts.required_files(*place), *scripts.project_files(*place)],
    uses_sdk=r"\bAnthropic\\",
    import_statement=rf"\buse\s+\\?Anthropic\\(?:{_CLOUD}\\)?(?:Client\b[^;]*|\{{[^;]*)",
    imported_name=r"\bClient\b(?:\s+as\s+\w+)?",
    client=rf"\bnew\s+(?:NAMES|\\?Anthropic\\(?:{_CLOUD}\\)?Client)\b",
    nested=r"requestOptions:\s*(?:\[|[\w\\]*RequestOptions::with\()",
    timeout=r"\W?transporter\W+new [\w\\]+\(\s*\[.*?\Wtimeout\W\s*=>\s*([^,\]]*)",
    retries=r"\W?maxRetries\W?\s*(?:=>|:)\s*(.*)",
    harmless=r"(?!requestOptions)\w+:",
    harmless_nested=r"(?!\W?transporter)",
    default_seconds=lambda code: math.inf,
    note="The SDK does not apply its `timeout` option: only that of its `transporter` counts.",
    write_by_hand="requestOptions: ['transporter' => new \\GuzzleHttp\\Client(['timeout' => {}]), 'maxRetries' => {}]",
    deadline=r"\bpcntl_alarm\b",
)

LANGUAGES = (PYTHON, TYPESCRIPT, GO, JAVA, CSHARP, RUBY, PHP)


def language_of(source: Source) -> Language | None:
    for language in LANGUAGES:
        if source.path.suffix in language.suffixes.split():
            return language
    for language in LANGUAGES:
        if re.match(rf"#!.{{0,200}}\b(?:{language.runners})\b", source.text):
            return language
    return None
