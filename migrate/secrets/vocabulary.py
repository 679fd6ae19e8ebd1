"""The words that we know in names and values, and how vendors' tokens begin.

A harmless word that is missing here costs a needless variable, not a leak.
"""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The last word of a name whose value is made up of words, numbers or an address.
SETTINGS = word_set(
    """
    URL URI ENDPOINT HOST HOSTNAME DOMAIN FILE FILENAME PATH DIR DIRECTORY LOCATION NAME TYPE MODE METHOD SCHEME
    PROVIDER ENV VAR VARIABLE USER USERNAME EMAIL REGION SCOPE LIMIT TIMEOUT TTL EXPIRY EXPIRATION LIFETIME PREFIX
    SUFFIX FORMAT ENABLED DISABLED REQUIRED COMMAND CMD HELPER STORAGE SOURCE ISSUER AUDIENCE SERVER STRATEGY FLOW
    ALGORITHM VERSION PROFILE ARN PORT STDIN THROUGH ENCODING POLICY LENGTH SIZE COUNT BUDGET FIELD COLUMN PARAM
    BACKEND MANAGER CACHE SYMBOL INTERVAL SECONDS MS DAYS PATTERN LABEL
    """
)
# The same, but after a secret's word they leave that name a secret's: TOKEN_DEFAULT, PASSWORD_DB.
OTHER_SETTINGS = word_set(
    """
    ACCEPT ACTION ADAPTER ADDR AGENT ALIAS ALLOW ALLOWLIST APPROVAL ARCH ARG ASSIGNEE AUTHENTICATOR AUTHOR AUTHORITY
    BACKOFF BEHAVIOR BIN BINARY BIND BLOCKLIST BOOTSTRAP BROKER BROWSER BYTES CAP CAPABILITY CATALOG CATEGORY CHARSET
    CIPHER CITY CLASS CLASSPATH CLOUD COLLATION COLOR COLOUR COMPANY COMPRESSION CONCURRENCY CONFIG CONFIGURATION
    CONTEXT COUNTRY CRON CURRENCY CWD DATACENTER DATE DB DBNAME DEBUG DELAY DELIMITER DENY DEPTH DESC DESCRIPTION DETACH
    DIALECT DIMENSION DISPLAY DISTRO DN DRIVER DURATION EDITION EDITOR EFFORT EMBEDDER EMBEDDING ENCODER ENGINE
    ENTRYPOINT ENVIRONMENT EXCLUDE EXECUTABLE EXPERIMENTAL EXPORTER EXT EXTENSION EXTRA FAMILY FEATURE FILTER FLAG
    FLAVOR FONT FORCE FRAMEWORK FROM FROZEN GATEWAY GLOB GRANT HEADLESS HEIGHT HOME HOUR IGNORE IMPL INCLUDE INIT INPUT
    INSTRUCTION INTERACTIVE INTERFACE INTERPRETER IP ISOLATED JQL KEEP KEYSPACE KEYWORD KIND LANG LANGUAGE LAT LATITUDE
    LAYOUT LEVEL LIB LISTEN LLM LOADER LOCALE LOCKED LOG LOGGER LOGGING LOGLEVEL LON LONGITUDE MAILBOX MARGIN MARKET MAX
    MECHANISM MEMORY MESSAGE METRIC MIN MINUTE MIRROR MODULE MOUNT NAMESPACE NETWORK OFFLINE ONLY OPT OPTION ORDER
    ORIGIN OS OUT OUTPUT OWNER PACKAGE PAGER PARSER PERIOD PERMISSION PIPE PLAN PLATFORM PLUGIN PRECISION PRESET
    PRIORITY PROMPT PROTO PROTOCOL PROXY PULL PYTHON QUALITY QUERY QUESTION QUEUE QUIET RANGE RATE RATIO READONLY REALM
    REDIRECT REGEX REGISTRY REPO REPOSITORY RESOLUTION RESULT RETENTION RETRY RM ROLE RULE RUNNER RUNTIME SANDBOX
    SCHEDULE SCHEMA SCRIPT SDK SEC SELECTOR SENDER SEPARATOR SERVICE SEVERITY SHELL SILENT SITE SOCK SOCKET SORT SPEC
    SSL SSLMODE STACK STAGE STATUS STDERR STDIO STDOUT STYLE SUBDOMAIN SUBJECT TARGET TELEMETRY TEMP TEMPERATURE
    TEMPLATE TERM THEME THREAD THRESHOLD TIER TIME TIMEZONE TITLE TLS TMP TO TOKENIZER TOOL TOOLCHAIN TOOLSET TOPIC
    TRACE TRANSPORT TTY TZ UNIT VARIANT VENDOR VERBOSE VERBOSITY VIEW VIEWPORT VOLUME WARNING WATCH WEIGHT WHITELIST
    WIDTH WINDOW WITH WORKDIR WORKER
    """
)
# Names that programs spell as one word: PGDATABASE, PYTHONIOENCODING.
SETTING_ENDINGS = ("PATH", "DIR", "FILE", "HOST", "USER", "NAME", "MODE", "DATABASE", "ENCODING", "WARNINGS", "PROXY")
# The first word of a name that switches something or sets a bound.
SWITCHES = word_set("NO USE SKIP ENABLE DISABLE REQUIRE MAX MIN ALLOW ASK PROMPT SHOW HIDE")
# Before CODE, these make it no access code.
CODES = word_set(
    "LANGUAGE LANG LOCALE COUNTRY CURRENCY REGION AREA ZIP POSTAL CITY STATUS EXIT PROJECT PRODUCT COMPANY"
)

# The last word of a name whose value looks random and is public.
DIGESTS = word_set(
    """
    REV REVISION COMMIT SHA DIGEST CHECKSUM INTEGRITY ETAG MD FINGERPRINT THUMBPRINT ADDRESS CONTRACT MINT PUBKEY
    CERT CERTIFICATE CA TENANT SHEET SPREADSHEET RELEASE
    """
)
IDS = word_set("ID UID UUID GUID CID REF")
# Things that have an id. `BOARD_ID` may be any id, and a bare `BOARD` a short one.
THINGS = word_set(
    """
    SUBSCRIPTION ACCOUNT ORG ORGANIZATION TEAM WORKSPACE PROJECT SPACE DATABASE PAGE FOLDER DOCUMENT DOC BASE TABLE
    BUCKET CHANNEL BOARD ZONE DATASET COLLECTION INDEX IMAGE BUILD DEPLOYMENT CLUSTER WAREHOUSE DEVICE VOICE PLAYLIST
    LIST PROGRAM ROOT BRANCH TAG MODEL STORE
    """
)
OTHER_THINGS = word_set(
    """
    ASSISTANT CALENDAR CAMPAIGN CHAIN CHAT COMPARTMENT CONTAINER CUSTOMER DASHBOARD DATASOURCE DISTRIBUTION DRIVE FORM
    GIST GROUP GUILD INSTANCE ISSUE JOB KB LIBRARY NOTEBOOK ORGANISATION PARENT PIPELINE POOL PORTAL PRICE PRODUCT
    PROPERTY RESOURCE ROOM SUBNET TASK VIDEO VPC WORKFLOW
    """
)
# These have an id too, but the bare word may name a credential.
OWNERS = word_set(
    "CLIENT APPLICATION BOT INSTALLATION MEASUREMENT TRACKING MERCHANT OBJECT REQUEST CORRELATION RUN CLOUD VAULT"
)
# In a URL's path, the segment before the id of a document or a commit.
BEFORE_AN_ID = word_set("d design blob raw tree archive ipfs")

# A word that leaves no value plainly harmless, even a word or a number. It need not prove a secret, as `names` does.
SECRETIVE = word_set(
    """
    ACCESS ACTIVATION ANSWER AUTHCODE CHALLENGE CODE CODEWORD COMBINATION COMBO COMMUNITY CRED ENTITLEMENT GATE GUARD
    HANDSHAKE INVITE JOIN LOCK MAGIC MASTER MFA NONCE PAIRING PHRASE PRESHARED PROOF RECOVERY REFRESH SERIAL SESS SHARED
    SID SIGN SIGNER SIGNING UNLOCK UNSEAL VERIFICATION VERIFIER VERIFY VOUCHER WATCHWORD WORD WORDS
    CLAVE CHAVE SCHLUESSEL PAROL PAROLA HASLO HESLO MIMA PASSE LOSENORD SALASANA SIFRE
    """
)

# Values that are settings under any name.
COMMON_VALUES = word_set(
    """
    true false yes no on off null none nil auto default required optional enabled disabled enable disable always never
    all any include omit same-origin empty unused strict lax full minimal basic standard normal low medium high
    trace debug verbose info notice warn warning error critical fatal silent quiet
    dev development test testing stage staging prod production local remote sandbox live preview beta stable latest
    stdio sse http https ws tcp udp grpc rest graphql streamable-http json yaml xml csv text markdown html utf-8 utf8
    read write readonly read-only read-write public private internal main master localhost memory file env system
    light dark chrome chromium firefox webkit edge safari linux windows macos docker node python
    oauth oauth1 oauth2 pkce oidc saml sso iam ntlm kerberos digest bearer token jwt apikey api-key api_key anonymous
    interactive browser externalbrowser device_code device-code client_credentials authorization_code managed-identity
    cli azcli azure-cli gcloud adc aws azure gcp google github gitlab openai anthropic claude claude-code cursor vscode
    gemini ollama keychain keyring sqlite mysql
    """
)

FILE_ENDINGS = word_set(
    """
    json jsonc jsonl yaml yml toml ini cfg conf config env txt md csv xml html log lock db sqlite sqlite3 duckdb sql
    pem key p8 p12 pfx crt cer pub jks kdbx keytab gpg age enc pickle session sock properties
    js mjs cjs ts py rb php go sh ps1 bat cmd exe dll jar whl zip gz tgz wasm bin gguf onnx csproj sln png pdf
    """
)

# How vendors' tokens begin.
VENDOR_PREFIXES = {
    "1Password": "ops_",
    "age": "AGE-SECRET-KEY-",
    "Alibaba Cloud": "LTAI",
    "Anthropic, OpenAI and many others": "sk- sk_",
    "Apify": "apify_api_",
    "Atlassian": "ATATT ATCTT ATBB",
    "AWS": "AKIA ASIA ABSK",
    "Brave": "BSA",
    "Brevo": "xkeysib- xsmtpsib-",
    "Browserbase": "bb_live_ bb_test_",
    "Buildkite": "bkua_",
    "Cerebras": "csk-",
    "CircleCI": "CCIPAT_",
    "Context7": "ctx7sk-",
    "Contentful": "CFPAT-",
    "Databricks": "dapi",
    "DigitalOcean": "dop_v1_ doo_v1_ dor_v1_",
    "Docker": "dckr_pat_ dckr_oat_",
    "Doppler": "dp.pt. dp.st. dp.sa. dp.ct.",
    "Dynatrace": "dt0c01. dt0s16.",
    "E2B": "e2b_",
    "Figma": "figd_ figu_",
    "Firecrawl": "fc-",
    "Fireworks": "fw_",
    "Fly.io": "fo1_ fm2_",
    "GitHub": "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
    "GitLab": "glpat- gldt- glrt- glptt- gloas-",
    "Google": "AIza GOCSPX- ya29.",
    "Grafana": "glsa_ glc_",
    "Groq": "gsk_",
    "HashiCorp Vault": "hvs. hvb.",
    "Heroku": "HRKU-",
    "HubSpot": "pat-na1- pat-na2- pat-eu1-",
    "Hugging Face": "hf_",
    "Jina": "jina_",
    "LangSmith": "lsv2_pt_ lsv2_sk_",
    "Linear": "lin_api_ lin_oauth_",
    "LlamaCloud": "llx-",
    "Mailgun": "key-",
    "Mapbox": "sk.",
    "Neon": "napi_ npg_",
    "Netlify": "nfp_",
    "New Relic": "NRAK-",
    "Notion": "ntn_ secret_",
    "npm": "npm_",
    "NVIDIA": "nvapi-",
    "Perplexity": "pplx-",
    "Pinecone": "pcsk_",
    "PlanetScale": "pscale_tkn_ pscale_pw_",
    "PostHog": "phx_",
    "Postman": "PMAK-",
    "Pulumi": "pul-",
    "PyPI": "pypi-",
    "Render": "rnd_",
    "Replicate": "r8_",
    "Resend": "re_",
    "RubyGems": "rubygems_",
    "SendGrid": "SG.",
    "Sentry": "sntrys_ sntryu_",
    "Shopify": "shpat_ shpca_ shppa_ shpss_",
    "Slack": "xoxa- xoxb- xoxc- xoxd- xoxe- xoxp- xoxr- xoxs- xoxe. xapp-",
    "SonarQube": "squ_ sqp_ sqa_",
    "Sourcegraph": "sgp_",
    "Square": "sq0atp- sq0csp-",
    "Stripe": "rk_live_ rk_test_ whsec_",
    "Supabase": "sbp_ sb_secret_",
    "Tailscale": "tskey-",
    "Tavily": "tvly-",
    "xAI": "xai-",
}

# These begin an id, a digest or a key that is made to be published.
PUBLIC_PREFIXES = (
    *("pk_live_", "pk_test_", "pk-lf-", "phc_", "sb_publishable_", "age1", "sha1-", "sha256-", "sha384-", "sha512-"),
    *("org-", "org_", "proj_", "prj_", "team_", "acct_", "cus_", "price_", "asst_", "vs_", "file-"),
    *("bafy", "npub1", "ocid1.", "AAAAB3Nza", "AAAAC3Nza"),
)
