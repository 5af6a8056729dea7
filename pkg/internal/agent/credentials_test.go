package agent

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
)

// The files that each agent's own login stores.
var (
	claudeSubscription = LoginFiles{".credentials.json": []byte(`{"claudeAiOauth": {"accessToken": "secret-a", "refreshToken": "secret-r"}}`)}
	claudeBlanked      = LoginFiles{".credentials.json": []byte(`{"claudeAiOauth": {"accessToken": "", "refreshToken": "", "expiresAt": 0}}`)}
	claudeConsole      = LoginFiles{".claude.json": []byte(`{"primaryApiKey": "secret-k"}`)}
	codexSubscription  = LoginFiles{"auth.json": []byte(`{"OPENAI_API_KEY": null, "tokens": {"access_token": "secret-a", "refresh_token": "secret-r"}}`)}
	codexKey           = LoginFiles{"auth.json": []byte(`{"auth_mode": "apikey", "OPENAI_API_KEY": "secret-k"}`)}
	geminiSubscription = LoginFiles{"oauth_creds.json": []byte(`{"access_token": "secret-a", "refresh_token": "secret-r"}`)}
	opencodeChatGPT    = LoginFiles{"auth.json": []byte(`{"openai": {"type": "oauth", "access": "secret-a", "refresh": "secret-r"}}`)}
	opencodeCopilot    = LoginFiles{"auth.json": []byte(`{"github-copilot": {"type": "oauth", "refresh": "secret-r"}, "a\nb": {"key": "k"}}`)}
)

func exported(names string) Variables {
	values := Variables{}
	for name := range strings.FieldsSeq(names) {
		values[name] = "secret-" + name
	}
	return values
}

func TestChooseCredentials(t *testing.T) {
	const unused = " instead, set DOCKER_SANDBOX_LOGIN to an unused name"
	for name, c := range map[string]struct {
		agent           *Adapter
		files           LoginFiles
		host, workspace string
		given, unset    string
		notice          string
	}{
		"nothing":       {agent: claude},
		"agent.command": {agent: custom, workspace: "ANTHROPIC_API_KEY"},
		"only a login":  {agent: claude, files: claudeSubscription, notice: "claude uses its subscription login"},
		"only a key": {
			agent: claude, host: "ANTHROPIC_API_KEY", given: "ANTHROPIC_API_KEY",
			notice: "claude uses ANTHROPIC_API_KEY; to use a subscription instead, run `docker sandbox login claude`",
		},
		"a damaged login": {
			agent: codex, files: LoginFiles{"auth.json": []byte(`{"tokens": `)}, host: "OPENAI_API_KEY", given: "OPENAI_API_KEY",
			notice: "codex uses OPENAI_API_KEY; to use a subscription instead, run `docker sandbox login codex`",
		},
		"an expired login": {
			agent: claude, files: claudeBlanked, host: "ANTHROPIC_API_KEY", given: "ANTHROPIC_API_KEY",
			notice: "claude uses ANTHROPIC_API_KEY, as its login has expired; to use a subscription instead, run `docker sandbox login claude`",
		},
		"a login and keys": {
			agent: claude, files: claudeSubscription, host: "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN",
			notice: "claude uses its subscription login; to use ANTHROPIC_API_KEY" + unused,
		},
		"a login and the workspace's key": {
			agent: claude, files: claudeSubscription, workspace: "ANTHROPIC_API_KEY", unset: "ANTHROPIC_API_KEY",
			notice: "claude uses its subscription login; to use ANTHROPIC_API_KEY" + unused,
		},
		"a Console login": {
			agent: claude, files: claudeConsole, host: "ANTHROPIC_API_KEY",
			notice: "claude uses the key stored by its login; to use ANTHROPIC_API_KEY" + unused,
		},
		"a subscription's token and a key": {
			agent: claude, host: "CLAUDE_CODE_OAUTH_TOKEN ANTHROPIC_API_KEY", given: "CLAUDE_CODE_OAUTH_TOKEN",
			notice: "claude uses the subscription in CLAUDE_CODE_OAUTH_TOKEN; to use ANTHROPIC_API_KEY instead, unset CLAUDE_CODE_OAUTH_TOKEN",
		},
		"a subscription's token and a login": {
			agent: claude, files: claudeSubscription, host: "CLAUDE_CODE_OAUTH_TOKEN", given: "CLAUDE_CODE_OAUTH_TOKEN",
			notice: "claude uses the subscription in CLAUDE_CODE_OAUTH_TOKEN; to use its subscription login instead, unset CLAUDE_CODE_OAUTH_TOKEN",
		},
		"another server's token": {
			agent: claude, files: claudeSubscription, host: "ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL", given: "ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL",
			notice: "claude uses ANTHROPIC_AUTH_TOKEN at ANTHROPIC_BASE_URL; to use your subscription or login instead, unset both",
		},
		"codex keeps the project's key": {
			agent: codex, files: codexSubscription, host: "OPENAI_API_KEY OPENAI_BASE_URL", workspace: "OPENAI_API_KEY CODEX_API_KEY",
			given: "OPENAI_BASE_URL", unset: "CODEX_API_KEY", notice: "codex uses its subscription login; to use OPENAI_API_KEY" + unused,
		},
		"codex with a stored key": {
			agent: codex, files: codexKey, host: "CODEX_API_KEY", notice: "codex uses the key stored by its login; to use CODEX_API_KEY" + unused,
		},
		"gemini": {
			agent: gemini, files: geminiSubscription, host: "GEMINI_API_KEY GOOGLE_CLOUD_PROJECT", given: "GOOGLE_CLOUD_PROJECT",
			notice: "gemini uses its subscription login; to use GEMINI_API_KEY" + unused,
		},
		"opencode decides for each provider": {
			agent: opencode, files: opencodeChatGPT, host: "OPENAI_API_KEY ANTHROPIC_API_KEY", given: "ANTHROPIC_API_KEY",
			notice: "opencode uses ANTHROPIC_API_KEY for anthropic, its subscription login for openai; to use OPENAI_API_KEY" + unused +
				"; --model PROVIDER/MODEL chooses the provider",
		},
		"opencode with a provider that has no key": {
			agent: opencode, files: opencodeCopilot, host: "OPENAI_API_KEY", given: "OPENAI_API_KEY",
			notice: "opencode uses OPENAI_API_KEY for openai, its subscription login for github-copilot; --model PROVIDER/MODEL chooses the provider",
		},
	} {
		t.Run(name, func(t *testing.T) {
			sources := CredentialSources{Host: exported(c.host), Workspace: exported(c.workspace)}
			if c.files != nil {
				sources.Logins = c.agent.parseLogins(c.files)
			}
			chosen := c.agent.ChooseCredentials(sources)
			assert.Check(t, cmp.Equal(strings.Join(slices.Sorted(maps.Keys(chosen.Variables)), " "), c.given))
			assert.Check(t, cmp.Equal(strings.Join(chosen.Unset, " "), c.unset))
			assert.Check(t, cmp.Equal(chosen.Notice, c.notice))
		})
	}
}

func TestTheGatewayOpensTheLoginsHostsAndGetsNoKeyThatLost(t *testing.T) {
	for _, c := range []struct {
		agent       *Adapter
		files       LoginFiles
		host        string
		keyed, open string
	}{
		{claude, claudeSubscription, "ANTHROPIC_API_KEY", "", "api.anthropic.com platform.claude.com"},
		{codex, codexSubscription, "OPENAI_API_KEY", "", "api.openai.com chatgpt.com auth.openai.com"},
		{gemini, geminiSubscription, "GEMINI_API_KEY", "", "generativelanguage.googleapis.com cloudcode-pa.googleapis.com oauth2.googleapis.com"},
		{opencode, opencodeChatGPT, "OPENAI_API_KEY ANTHROPIC_API_KEY", "api.anthropic.com", "api.openai.com chatgpt.com auth.openai.com"},
		{opencode, opencodeCopilot, "ANTHROPIC_API_KEY", "api.anthropic.com", "api.githubcopilot.com"},
	} {
		proxy, _, err := c.agent.KeyProxyConfig(c.agent.ChooseCredentials(CredentialSources{Host: exported(c.host), Logins: c.agent.parseLogins(c.files)}))
		assert.NilError(t, err)
		assert.Check(t, cmp.Equal(hosts(proxy.Keyed), c.keyed), c.agent.name)
		assert.Check(t, cmp.Equal(hosts(proxy.Direct), c.open), c.agent.name)
	}
}

func hosts(routes []gateway.Route) string {
	var names []string
	for _, route := range routes {
		names = append(names, route.URL.Host)
	}
	return strings.Join(names, " ")
}

func TestTheLoginHintIsForTheCredentialInUse(t *testing.T) {
	hint := func(host string, files LoginFiles) string {
		return claude.LoginHint(claude.ChooseCredentials(CredentialSources{Host: exported(host), Logins: claude.parseLogins(files)}))
	}
	const login = "run `docker sandbox login claude`"
	assert.Equal(t, hint("", nil), login+", or set ANTHROPIC_API_KEY")
	assert.Equal(t, hint("", claudeSubscription), login)
	assert.Equal(t, hint("ANTHROPIC_API_KEY", nil), "correct ANTHROPIC_API_KEY, or unset it and "+login)
	assert.Equal(t, hint("ANTHROPIC_API_KEY", claudeSubscription), login+" or, to use ANTHROPIC_API_KEY, set DOCKER_SANDBOX_LOGIN to an unused name")
}

func TestARefusedRefreshIsALoginFailure(t *testing.T) {
	for _, message := range []string{
		"Failed to authenticate: OAuth session expired and could not be refreshed",
		"Failed to authenticate: OAuth token revoked.",
		"Your access token could not be refreshed because your refresh token was already used. Please log out and sign in again.",
		"Token refresh failed: 400",
		"invalid_grant",
	} {
		assert.Check(t, cmp.Equal(classify(0, message).Kind, FailureLogin), message)
	}
	const busy = "Failed to refresh OAuth token: another Claude Code process is refreshing it or exited mid-refresh."
	assert.Check(t, cmp.Equal(classify(0, busy).Kind, FailureLoginBusy))
}
