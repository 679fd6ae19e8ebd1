"""Made-up secrets and look-alikes. Each is assembled here, so that no scanner takes this file for a leak."""

import base64
import json
import random
import string
from urllib.parse import quote

_random = random.Random(12)


def drawn(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_random.choices(alphabet, k=length))


def encoded(text):
    return base64.b64encode(text.encode()).decode()


WORD = "q7Zp2mKd"  # Too short to be known by its look: only its place gives it away.
RANDOM = drawn(40)
HEX = drawn(32, "0123456789abcdef")
UUID = "-".join((HEX[:8], HEX[8:12], HEX[12:16], HEX[16:20], HEX[20:]))
PEM = "-----BEGIN {0}-----\n{1}\n-----END {0}-----\n".format("PRIVATE " + "KEY", WORD)


def env(**variables):
    return {"command": "demo", "env": variables}


def args(*words, command="demo"):
    return {"command": command, "args": list(words)}


def remote(url="https://a.example/mcp", **headers):
    return {"type": "http", "url": url} | ({"headers": headers} if headers else {})


# Each entry, and the part that must not be seen.
SECRETS = {
    "env": (env(API_TOKEN=WORD), WORD),
    "camel-case env": (env(githubPersonalAccessToken=WORD), WORD),
    "short name": (env(SMTP_PW=WORD), WORD),
    "name with a suffix": (env(TOKEN_WORK=WORD), WORD),
    "numeric password": (env(DB_PASSWORD="20481024"), "20481024"),
    "phrase": (env(WALLET_MNEMONIC="maple otter brisk canal"), "otter"),
    "user and password": (env(GRAPH_AUTH="admin/letmein"), "letmein"),
    "hex under a weak name": (env(WEATHER_API=HEX), HEX),
    "random under any name": (env(SERVICE_ROLE_X=RANDOM), RANDOM),
    "random argument": (args(RANDOM), RANDOM),
    "vendor's key as an argument": (args("fc" + "-" + HEX), HEX),
    "vendor's key under a public name": (env(USER_ID="ghp" + "_" + RANDOM), RANDOM),
    "JWT": (args(".".join(encoded(json.dumps({"claim": part})).rstrip("=") for part in "ab") + "." + WORD), WORD),
    "private key": (env(MATERIAL=PEM), WORD),
    "after a flag": (args("--api-key", WORD), WORD),
    "joined to a flag": (args(f"--password={WORD}"), WORD),
    "-p beside a user": (args("-u", "root", "-p", WORD), WORD),
    "glued to -p": (args("exec", "-i", "db", "mysql", f"-p{WORD}", command="docker"), WORD),
    "program after its arguments": ({"args": ["-a", WORD], "command": "/usr/bin/redis-cli"}, WORD),
    "user:password": (args("-u", f"me:{WORD}", command="curl"), WORD),
    "docker variable": (args("run", "-i", "-e", f"DB_PASSWORD={WORD}", "image", command="docker"), WORD),
    "shell line": (args("-c", f"sshpass -p '{WORD} x' ssh host demo", command="sh"), WORD),
    "assignment in a line": (args("-c", f'export API_KEY="{WORD}"; exec demo', command="sh"), WORD),
    "header as an argument": (args("--header", f"X-Api-Key: {WORD}"), WORD),
    "connection URL": (args(f"postgres://me:{WORD}@db/main"), WORD),
    "unescaped password": (args(f"postgres://me@corp:a@{WORD}#1@db/main?x=a@b"), WORD),
    "slash in a password": (args(f"redis://:a/{WORD}@db"), WORD),
    "token as the user": (args(f"git+https://{HEX}@git.example/a.git"), HEX),
    "Go DSN": (env(DSN=f"me:{WORD}@tcp(db:3306)/main"), WORD),
    "Oracle": (args(f"jdbc:oracle:thin:me/{WORD}@db:1521/main"), WORD),
    "connection string": (env(DB=f"Server=db;Password=a {WORD};Port=1"), WORD),
    "ODBC braces": (env(DB=f"Driver={{A B}};PWD={{a;{WORD}}};"), WORD),
    "libpq": (args(f"host=db password='a {WORD}' port=1"), WORD),
    "JSON argument": (args("--config", json.dumps({"apiKey": WORD})), WORD),
    "JSON in env": (env(HEADERS=json.dumps({"Authorization": f"Bearer {WORD}"})), WORD),
    "list in JSON": (args(json.dumps({"args": ["--token", WORD]})), WORD),
    "quote in JSON": (args(json.dumps({"password": f'a"{WORD}'})), WORD),
    "JSON in JSON": (args(json.dumps(json.dumps({"inner": json.dumps({"apiKey": WORD})}))), WORD),
    "escaped JSON": (args(json.dumps(json.dumps({"apiKey": WORD}))[1:-1]), WORD),
    "JSON in a query": (remote("https://a.example/mcp?config=" + quote(json.dumps({"apiKey": WORD}))), WORD),
    "base64 JSON": (args("--config", blob := encoded(json.dumps({"apiKey": WORD}))), blob.rstrip("=")),
    "default of a variable": (env(A=f"${{API_KEY:-{WORD}}}"), WORD),
    "URL as a default": (args(f"${{DB:-postgres://me:{WORD}@db}}"), WORD),
    "repeated in another field": (args(f"--login=me,{WORD}") | env(PASSWORD=WORD), WORD),
    "header": (remote(Authorization=f"Bearer {WORD}"), WORD),
    "path": (remote(f"https://a.example/s/{RANDOM}/mcp"), RANDOM),
    "path given to a bridge": (args("--url", f"https://a.example/{RANDOM}?x=1"), RANDOM),
    "UUID at a hosted service": (remote(f"https://mcp.pipedream.net/{UUID}/mail"), UUID),
    "first in an endpoint": (remote(f"https://a.example/{HEX}/mcp"), HEX),
    "webhook by its name": (env(CHAT_WEBHOOK_URL=f"https://a.example/bot/{UUID}"), UUID),
    "list of headers": (env(HEADERS=f"Accept:text/plain,X-API-Key:{WORD}"), WORD),
    "cookies": (args("--header", f"Cookie: a=b; sid={WORD}"), WORD),
    "password by its look": (args("db", "app", "Otter!2048"), "Otter!2048"),
    "hex of no digest's length": (args(HEX + HEX[:16]), HEX),
    "words with a number": (args("--key", "team-blue-0042"), "team-blue-0042"),
    "literal in code": (args("-e", f"const token = '{WORD}'; start(token)", command="node"), WORD),
    "assignment before code": (args("-c", f"API_KEY={WORD} python -c 'import a; a.b()'", command="sh"), WORD),
    "digits before an address": (args("postgres://me:20481@10.0.0.1/main"), "20481"),
    "word and year": (args("Otter@2048"), "Otter@2048"),
    "query": (remote(f"https://a.example/mcp?x=1&api_key={WORD}"), WORD),
    "helper": (remote() | {"headersHelper": f"""echo '{{"Authorization": "Bearer {WORD}"}}'"""}, WORD),
    "weak query key": (remote(f"https://a.example/mcp?code={HEX}"), HEX),
}

UNSURE = {
    "hex argument": (args(HEX), HEX),
    "UUID under any name": (env(SEARCH=UUID), UUID),
    "hex in an endpoint": (remote(f"https://a.example/v1/{HEX}/mcp"), HEX),
    "words as a key": (env(VAULT_KEY="open-sesame"), "open-sesame"),
    "64 hex digits": (args(HEX * 2), HEX * 2),
    "cookie under a vendor's name": (env(SHOP_VISIT=HEX[:26]), HEX[:26]),
    "session under an id's name": (env(FORUM_SESSION_ID="otter"), "otter"),
    "access code": (env(PORTAL_ACCESS_CODE="481516"), "481516"),
    "word under an unknown name": (env(DOOR="marmalade"), "marmalade"),
    "phrase under an unknown name": (env(DOOR="gravel otter plum"), "otter"),
    "word after an unknown flag": (args("--door", "marmalade"), "marmalade"),
    "word in an unknown header": (remote(Door="marmalade"), "marmalade"),
    "word in a header argument": (args("--header", "X-Door: marmalade"), "marmalade"),
    "word in a query": (remote("https://a.example/mcp?door=marmalade"), "marmalade"),
    "word in JSON": (args(json.dumps({"door": "marmalade"})), "marmalade"),
    "word in a shell line": (args("-c", "DOOR=marmalade demo", command="sh"), "marmalade"),
    "word after a user": (args("10.0.0.1", "admin", "marmalade"), "marmalade"),
    "user:password:host": (args("me:marmalade:db.example.com"), "marmalade"),
    "short argument": (args(WORD), WORD),
    "short path segment": (remote(f"https://a.example/s/{WORD}/mcp"), WORD),
    "key under a setting's name": (env(CONTEXT=HEX), HEX),
    "password that ends like a revision": (args("Otter@20480101"), "20480101"),
    "path after a variable": (args(f"${{BASE}}/in/{HEX}"), HEX),
    "variable before code": (args("-c", f"DOOR={WORD} python -c 'import a; a.b()'", command="sh"), WORD),
    "private address of a thing": (args(f"https://a.example/team/private-{HEX}/a.ics"), HEX),
    "bytes": (env(SOLANA_ID=str(list(range(100, 132)))), "117, 118"),
    "argument of a helper": (remote() | {"headersHelper": f"./headers.sh {WORD}"}, WORD),
}

HARMLESS = [
    args("-c", "import os; os.chdir('server2.d'); run(os.environ['DOOR'])", command="python"),
    env(PRIVATE_KEY="${HOME}/.s3cr3t/X9f", TLS_KEY="@HOME@/.ssh/id_ed25519", CACHE=f"@ROOT@/.cache/{HEX}"),
    args("--api-key-header", "X-Api-Key") | env(AZURE_TOKEN_CREDENTIALS="AzureCliCredential"),
    env(AWS_SECRET="prod/shop/db", DB_PASSWORD="vault:secret/data/shop#password", API_KEY="/prod/shop/api-key"),
    env(
        LOG_LEVEL="chatty", POSTGRES_DB="shop2024", WAIT="86400", CHUNK="1048576", CONTACT="ops@example.com", X_Y="info"
    ),
    args("serve", "--rm", "worker", "-t", "fast", "src/tools", "--hosts=a.internal,b.internal", "postgres:alpine"),
    remote() | {"headersHelper": 'echo "{\\"Authorization\\": \\"Bearer $(security find-token)\\"}"'},
    env(API_TOKEN="${API_TOKEN}", A_TOKEN="${A_TOKEN:-}", B_TOKEN="", API_KEY="op://vault/item/key"),
    env(
        MAX_TOKENS="4096", AUTH_MODE="interactive", TOKEN_URL="https://login.example/token", TOKEN_ENCODING="o200k_base"
    ),
    env(GOOGLE_APPLICATION_CREDENTIALS="/etc/demo/key.json", SSH_KEY="~/.ssh/id_ed25519", S3_KEY="a/2025/q1.csv"),
    env(SHEET_ID=RANDOM, GIT_COMMIT=HEX, AZURE_TENANT=UUID, SSH_PUBLIC_KEY=RANDOM, JIRA_PROJECT_KEY="PLATFORM"),
    env(SPACE=f"https://a.example/spaces/{HEX}/mcp", SHEET=f"https://docs.google.com/spreadsheets/d/{RANDOM}/edit"),
    env(REPOSITORY="https://a.example/team/AwesomeProjectManager2024Demo", LLM="Qwen2.5-Coder-32B-Instruct-Q4_K_M"),
    env(DB="postgres://me:${DB_PASSWORD}@db/main", API="http://localhost:8080/users?mail=a@b.example"),
    args("sk-learn-mcp-server-tools", "npm_config_registry_mirror", "--auth", "azure-cli"),
    args("--config", encoded(json.dumps({"theme": "dark", "limit": 20}))),
    args("--prompt", "Say token: missing if there is no Bearer token."),
    args(
        "run",
        "-i",
        "-u",
        "1000:1000",
        "-p",
        "8080:80",
        "-v",
        "auth-token:/data",
        f"a@sha256:{HEX * 2}",
        command="docker",
    ),
    args("compose", "-p", "shop", "exec", "-u", "node:staff", "app", "demo", command="docker"),
    args("run", "-i", "--secret", "gh,type=env,target=GH", "demo", command="podman"),
    args("-e", "const env = {}; env.PWD = process.cwd(); start(env, {token: args.token})", command="node"),
    args("-c", "import os, demo; demo.run(api_key=os.environ['K'], password=given)", command="python"),
    args("--from", f"git+ssh://git@git.example/a/b@{HEX}", "demo", command="uvx"),
]
