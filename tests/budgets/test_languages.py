"""What `sdk-timeout` makes of Go, Java, C#, Ruby and PHP, under a 30 s hook."""

import pytest

from tests.support.scripts import hooked, versions, waits


def go(body, top="", imports='"time"\n\t"github.com/anthropics/anthropic-sdk-go/option"'):
    packages = f'"context"\n\t"github.com/anthropics/anthropic-sdk-go"\n\t{imports}'
    return f"package main\n\nimport (\n\t{packages}\n)\n{top}\nfunc main() {{\n\t{body}\n}}\n"


def java(body, members="", imports=""):
    return (
        f"import com.anthropic.client.okhttp.AnthropicOkHttpClient;\n{imports}\n"
        f"public class Ask {{\n  {members}\n  public static void main(String[] args) {{\n    {body}\n  }}\n}}\n"
    )


GO_ASK = "Messages.New(context.Background(), anthropic.MessageNewParams{MaxTokens: 9})"
GO_FIT = "option.WithRequestTimeout(13*time.Second), option.WithMaxRetries(1)"
JAVA_ASK = "messages().create(MessageCreateParams.builder().maxTokens(9L).build())"
JAVA_CLIENT = "var c = AnthropicOkHttpClient.fromEnv();"
DURATION = "import java.time.Duration;"
CS = "using System;\nusing Anthropic;\n"
CS_ASK = "Messages.Create(new() { MaxTokens = 9 })"
CS_FIT = "Timeout = System.TimeSpan.FromSeconds(13), MaxRetries = 1"
RB = 'require "anthropic"\n'
RB_ASK = "messages.create(max_tokens: 9)"
RB_FIXED = "messages.create(max_tokens: 9[[|, request_options: {timeout: 13, max_retries: 1}]])"
JAVA_FIT = ".timeout(java.time.Duration.ofSeconds(13)).maxRetries(1)"
PHP = "<?php\nrequire __DIR__ . '/vendor/autoload.php';\nuse Anthropic\\Client;\n"
PHP_ASK = "messages->create(maxTokens: 9)"
GUZZLE = "'transporter' => new \\GuzzleHttp\\Client(['timeout' => {}] )".format

FIXED = {
    "defaults.go": go(f"c := anthropic.NewClient([[|{GO_FIT}]])\n\tc.{GO_ASK}"),
    "lines.go": go(
        'c := anthropic.NewClient(\n\t\toption.WithAPIKey("é"), // 鍵\n'
        "\t\toption.WithRequestTimeout([[2 * time.Minute|13*time.Second]]),\n"
        f"[[|\t\toption.WithMaxRetries(1),\n]]\t)\n\tc.{GO_ASK}"
    ),
    "struct.go": go(
        "s, _ := open()\n\ts.ask(context.TODO())",
        "type service struct{ api anthropic.Client }\n"
        f"func open() (*service, error) {{ return &service{{api: anthropic.NewClient([[|{GO_FIT}]])}}, nil }}\n"
        "func (s *service) ask(ctx context.Context) { s.api.Messages.New(ctx, params) }\n",
    ),
    "unused_deadline.go": go(
        "_, cancel := context.WithTimeout(context.Background(), time.Second)\n\tdefer cancel()\n"
        f"\tclient = anthropic.NewClient([[|{GO_FIT}]])\n\tclient.{GO_ASK}",
        "var client anthropic.Client\n",
    ),
    "FromEnv.java": java(
        "var c = AnthropicOkHttpClient.[[fromEnv()|builder().fromEnv()"
        f".timeout(java.time.Duration.ofSeconds(13)).maxRetries(1).build()]];\n    c.{JAVA_ASK};"
    ),
    "Builder.java": java(
        f"client.beta().{JAVA_ASK};",
        f"static final AnthropicClient client = AnthropicOkHttpClient.builder()[[|{JAVA_FIT}]]\n"
        "      .fromEnv() // e.g. the key\n      .build();",
        DURATION,
    ),
    "Constant.java": java(
        "var c = AnthropicOkHttpClient.builder().timeout([[WAIT|java.time.Duration.ofSeconds(27)]])"
        f".maxRetries(0).build();\n    c.async().{JAVA_ASK};",
        "private static final Duration WAIT = Duration.ofMinutes(2);",
        DURATION,
    ),
    "Injected.java": java(
        f"new Ask(AnthropicOkHttpClient.builder()[[|{JAVA_FIT}]].build()).run();",
        "private final AnthropicClient c;\n  Ask(AnthropicClient c) { this.c = c; }\n"
        f"  void run() {{ c.{JAVA_ASK}; }}",
        DURATION,
    ),
    "generic.go": go(
        "open[int](key).ask()",
        "type judge[T any] struct{ api *anthropic.Client }\n"
        f"func open[T any](k string) *judge[T] {{ c := anthropic.NewClient([[|{GO_FIT}]])\n"
        f"return &judge[T]{{api: &c}} }}\nfunc (j *judge[T]) ask() {{ j.api.{GO_ASK} }}\n",
    ),
    "target_typed.cs": "#:package Anthropic@*\n"
    f"{CS}AnthropicClient c = new()[[| {{ {CS_FIT} }}]];\nawait c.{CS_ASK};\n",
    "initializer.cs": f"{CS}var c = new AnthropicClient {{ ApiKey = key[[|, {CS_FIT}]] }};\nawait c?.{CS_ASK};\n",
    "empty.cs": f"{CS}var c = new AnthropicClient() [[{{ }}|{{ {CS_FIT} }}]];\nawait c.{CS_ASK};\n",
    "copied.cs": f"{CS}var c = new AnthropicClient {{ MaxRetries = 0 }};\n"
    f"await c.WithOptions(o => o with "
    f"{{ Timeout = [[TimeSpan.FromMinutes(1)|System.TimeSpan.FromSeconds(27)]] }}).{CS_ASK};\n",
    "field.cs": f"{CS}await new Judge().Run();\nclass Judge {{\n  private readonly AnthropicClient _c;\n"
    f"  public Judge() {{ _c = new()[[| {{ {CS_FIT} }}]]; }}\n"
    f"  public async Task Run() => await _c.{CS_ASK};\n}}\n",
    "bare.rb": f"{RB}c = Anthropic::Client.new\nc.{RB_FIXED}\n",
    "client_timeout.rb": f"{RB}c = Anthropic::Client.new(timeout: 6)\nputs c.beta.{RB_FIXED}.content\n",
    "no_brackets.rb": f"{RB}c = Anthropic::Client.new api_key: key, max_retries: 0\n"
    "c.messages.create(max_tokens: 9[[|, request_options: {timeout: 27}]])\n",
    "memoized.rb": f"{RB}class Judge\n  def run\n    client.{RB_FIXED}\n  end\n\n  def client\n"
    "    @client ||= Anthropic::Client.new\n  end\nend\nJudge.new.run\n",
    "other_options.rb": f"{RB}Anthropic::Client.new.messages.create(max_tokens: 9,\n"
    "  request_options: {extra_headers: h[[|, timeout: 13, max_retries: 1]]})\n",
    "per_call.rb": f"{RB}c = Anthropic::Client.new(:max_retries => 0)\n"
    "c.messages.create(max_tokens: 9, request_options: {timeout: [[2 * 60|27]]})\n",
    "guzzle.php": f"{PHP}$c = new Client(requestOptions: [{GUZZLE('[[120|13]]')}, 'maxRetries' => [[2|1]] ]);\n"
    f"$c->{PHP_ASK};\n",
}
BY_HAND = {
    "no_imports.go": (go(f"c := anthropic.NewClient()\n\tc.{GO_ASK}", imports=""), GO_FIT),
    "variable.go": (
        go(f"wait := time.Hour\n\tc := anthropic.NewClient(option.WithRequestTimeout(wait))\n\tc.{GO_ASK}"),
        GO_FIT,
    ),
    "heredoc.rb": (
        f"{RB}Anthropic::Client.new.messages.create(\n  max_tokens: 9,\n  system: <<~P\n    Classify\n  P\n)\n",
        "request_options: {timeout: 13",
    ),
    "parameters.rb": (f"{RB}Anthropic::Client.new.messages.create(params)\n", "request_options: {timeout: 13"),
    "defaults.php": (f"{PHP}$c = new Client();\n$c->{PHP_ASK};\n", GUZZLE(13).replace("] )", "])")),
    "ignored.php": (
        f"{PHP}$c = new Client(requestOptions: ['timeout' => 5]);\n$c->{PHP_ASK};\n",
        "does not apply its `timeout`",
    ),
    "promoted.php": (
        "<?php\nclass Judge {\n  function __construct(private \\Anthropic\\Client $api) {}\n"
        f"  function run() {{ return $this->api->{PHP_ASK}; }}\n}}\n(new Judge(new \\Anthropic\\Client))->run();\n",
        "'maxRetries' => 1",
    ),
    "broken.go": (go("c := anthropic.NewClient("), "cannot be read as Go"),
    "Broken.java": (java(JAVA_CLIENT[:-1]), "cannot be read as Java"),
    "broken.cs": (f"{CS}AnthropicClient c = new( {{;\n", "cannot be read as C#"),
    "broken.rb": (f"{RB}def a\n  Anthropic::Client.new\n", "cannot be read as Ruby"),
    "broken.php": (f"{PHP}function a() {{ new Client(;\n", "cannot be read as PHP"),
}
# The longest wait in seconds, or None where it cannot be known.
WAITS = {
    "one_attempt.go": (go(f"anthropic.NewClient(option.WithRequestTimeout(20*time.Second)).{GO_ASK}"), 20),
    "per_call.go": (
        go(
            "c := anthropic.NewClient()\n\tc.Messages.New(context.TODO(), p, option.WithRequestTimeout(wait))",
            "const wait = n * time.Millisecond\nconst n = 1_500\n",
        ),
        1.5,
    ),
    "http.go": (
        go(f"anthropic.NewClient(option.WithHTTPClient(&http.Client{{Timeout: 8 * time.Second}})).{GO_ASK}"),
        None,
    ),
    "unknown_options.go": (go(f"anthropic.NewClient(options()...).{GO_ASK}"), None),
    "FewTokens.java": (java(f"{JAVA_CLIENT} c.{JAVA_ASK};"), 1801.5),
    "PerCall.java": (
        java(f"{JAVA_CLIENT} c.messages().create(p, RequestOptions.builder().timeout(Duration.ofSeconds(8)).build());"),
        25.5,
    ),
    "Copied.java": (
        java(f"{JAVA_CLIENT} c.withOptions(o -> o.maxRetries(0).timeout(Duration.ofMillis(900))).{JAVA_ASK};"),
        0.9,
    ),
    "Mutated.java": (
        java(f"var b = AnthropicOkHttpClient.builder();\n b.timeout(t);\n b.build().{JAVA_ASK};"),
        None,
    ),
    "tokens.cs": (
        f"{CS}MessageCreateParams p = new() {{ MaxTokens = 64000 }};\nnew AnthropicClient().Messages.Create(p);",
        600,
    ),
    "few_tokens.cs": (f"{CS}new AnthropicClient().{CS_ASK};", 30),
    "not_retried.cs": (f"{CS}new AnthropicClient {{ Timeout = TimeSpan.FromSeconds(20) }}.{CS_ASK};", 20),
    "options.cs": (f"{CS}new AnthropicClient(new ClientOptions {{ Timeout = TimeSpan.FromSeconds(8) }}).{CS_ASK};", 8),
    "set_later.cs": (f"{CS}var c = new AnthropicClient();\nc.Timeout = t;\nc.{CS_ASK};", None),
    "client_timeout.rb": (f"{RB}Anthropic::Client.new(timeout: 6).{RB_ASK}\n", 1801.5),
    "constant.rb": (
        f"{RB}T = 8.0\nAnthropic::Client.new.messages.create(request_options: {{timeout: T}})\n",
        25.5,
    ),
    "spread.rb": (f"{RB}Anthropic::Client.new(**load).{RB_ASK}\n", None),
    "with.php": (
        f"{PHP}use Anthropic\\RequestOptions;\nuse GuzzleHttp\\Client as Http;\nconst WAIT = 8;\n$c = new Client(\n"
        f"  requestOptions: RequestOptions::with(transporter: new Http(['timeout' => WAIT])));\n$c->{PHP_ASK};",
        25.5,
    ),
    "unknown.php": (f"{PHP}(new Client(requestOptions: ['transporter' => $http]))->{PHP_ASK};", None),
}


@pytest.mark.parametrize("name", FIXED)
def test_a_call_that_overruns_is_fixed(project, name):
    before, after = versions(FIXED[name])
    script = hooked(project, name, before)
    assert [(f["rule"], f["severity"], f["fix"]) for f in project.findings()] == [("sdk-timeout", "warning", "unsafe")]
    project.run("fix", "--write", "--unsafe")
    assert script.read_text("utf-8") == after
    assert project.findings() == []


@pytest.mark.parametrize("name", ["lines.go", "Builder.java", "initializer.cs", "memoized.rb", "guzzle.php"])
def test_the_fix_keeps_a_bom_and_crlf(project, name):
    before, after = (text.replace("\n", "\r\n").encode("utf-8-sig") for text in versions(FIXED[name]))
    script = hooked(project, name, before)
    project.run("fix", "--write", "--unsafe")
    assert script.read_bytes() == after


@pytest.mark.parametrize("name", BY_HAND)
def test_where_no_edit_is_plain_the_finding_says_what_to_do(project, name):
    text, said = BY_HAND[name]
    hooked(project, name, text)
    [finding] = project.findings()
    assert said in finding["message"]
    assert finding["fix"] is None


@pytest.mark.parametrize("name", WAITS)
def test_the_longest_wait(project, name):
    text, seconds = WAITS[name]
    hooked(project, name, text, timeout=900)
    assert [wait["worst_case_ms"] for wait in waits(project)] == [seconds and seconds * 1000]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.cs", f"using Anthropic.SDK;\nawait new AnthropicClient().{CS_ASK};\n"),
        ("a.rb", f"{RB}Anthropic::Client.new.messages(parameters: {{}})\n"),
    ],
)
def test_another_librarys_client_is_left_alone(project, name, text):
    hooked(project, name, text)
    assert project.findings() == waits(project) == []
