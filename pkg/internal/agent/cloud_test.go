package agent

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

func variables(entries string) Variables { return ParseVariables(strings.Fields(entries)) }

// withCloudLogins gives the host a home folder, AWS keys and a Google login, all made up.
func withCloudLogins(t *testing.T) (home string, logins Variables) {
	t.Helper()
	home = t.TempDir()
	for name, value := range map[string]string{
		"HOME": home, "USERPROFILE": home, "CLAUDE_CONFIG_DIR": "", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_REGION": "", "AWS_DEFAULT_REGION": "", "AWS_PROFILE": "",
	} {
		t.Setenv(name, value)
	}
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token": "secret-access", "expires_in": 3600}`)
	}))
	t.Cleanup(tokens.Close)
	file := filepath.Join(home, "google.json")
	login := fmt.Appendf(nil, `{"type": "authorized_user", "refresh_token": "secret-r", "token_uri": %q}`, tokens.URL)
	assert.NilError(t, os.WriteFile(file, login, 0o600))
	return home, Variables{
		"AWS_ACCESS_KEY_ID": "secret-id", "AWS_SECRET_ACCESS_KEY": "secret-key", "GOOGLE_APPLICATION_CREDENTIALS": file,
		"AWS_CONFIG_FILE": filepath.Join(home, "aws"), "AWS_SHARED_CREDENTIALS_FILE": filepath.Join(home, "aws-keys"),
	}
}

func TestClouds(t *testing.T) {
	home, logins := withCloudLogins(t)
	profile := "[profile work]\nregion = ap-south-1\naws_access_key_id = secret-id\naws_secret_access_key = secret-key\n"
	assert.NilError(t, os.WriteFile(filepath.Join(home, "aws"), []byte(profile), 0o600))
	const (
		bedrock = "CLAUDE_CODE_USE_BEDROCK=1 "
		vertex  = "CLAUDE_CODE_USE_VERTEX=1 ANTHROPIC_VERTEX_PROJECT_ID=shop "
		foundry = "CLAUDE_CODE_USE_FOUNDRY=1 "
		google  = "GOOGLE_GENAI_USE_VERTEXAI=true "
		invoke  = "/model/m/invoke"
		predict = "/publishers/anthropic/models/m@1:rawPredict"
		stream  = "/publishers/google/models/m:streamGenerateContent"
	)
	for name, c := range map[string]struct {
		agent           *Adapter
		host, workspace string
		path, target    string
		inside, header  string
		notice, err     string
	}{
		"Bedrock": {
			agent: claude, host: bedrock + "AWS_REGION=eu-west-1", inside: "AWS_REGION=eu-west-1",
			path: invoke, target: "https://bedrock-runtime.eu-west-1.amazonaws.com" + invoke,
			notice: "claude uses Amazon Bedrock in eu-west-1, with the host's AWS credentials",
		},
		"a profile's region, beside LocalStack": {
			agent: claude, host: bedrock + "AWS_PROFILE=work", workspace: "AWS_REGION=us-east-1",
			inside: "ANTHROPIC_BEDROCK_REGION_PREFIX=apac AWS_REGION=",
			path:   invoke, target: "https://bedrock-runtime.ap-south-1.amazonaws.com" + invoke,
			notice: `claude uses Amazon Bedrock in ap-south-1, with the host's AWS profile "work"`,
		},
		"Bedrock's own key": {
			agent: claude, host: bedrock + "AWS_BEARER_TOKEN_BEDROCK=secret-b", header: "Authorization=Bearer secret-b",
			path: "/guardrails", notice: "claude uses Amazon Bedrock in us-east-1, with AWS_BEARER_TOKEN_BEDROCK",
		},
		"a company's server": {
			agent: claude, header: "Authorization=Bearer secret-t", path: invoke, target: "https://llm.example.com/aws" + invoke,
			host: bedrock + "CLAUDE_CODE_SKIP_BEDROCK_AUTH=1 ANTHROPIC_AUTH_TOKEN=secret-t " +
				"ANTHROPIC_BEDROCK_BASE_URL=https://llm.example.com/aws/",
		},
		"an unknown profile": {agent: claude, host: bedrock + "AWS_PROFILE=gone", err: "aws sso login"},
		"no region":          {agent: claude, host: bedrock + "AWS_REGION=example.com/", err: "is no region"},
		"no address":         {agent: claude, host: bedrock + "ANTHROPIC_BEDROCK_BASE_URL=llm", err: "is not an address"},
		"Vertex, in the host's project only": {
			agent: claude, host: vertex + "CLOUD_ML_REGION=us-east5", inside: "CLOUD_ML_REGION=us-east5",
			path:   "/v1/projects/other/locations/us-east5" + predict,
			target: "https://us-east5-aiplatform.googleapis.com/v1/projects/shop/locations/us-east5" + predict,
			notice: "claude uses Vertex AI in the project shop, with the host's Google credentials",
		},
		"a multi-region": {
			agent: claude, host: vertex, path: "/v1/projects/shop/locations/eu" + predict,
			target: "https://aiplatform.eu.rep.googleapis.com/v1/projects/shop/locations/eu" + predict,
		},
		"no other call of Vertex": {agent: claude, host: vertex, path: "/v1/projects/shop/locations/eu/customJobs"},
		"no project of the repository's": {
			agent: claude, host: "CLAUDE_CODE_USE_VERTEX=1", workspace: "ANTHROPIC_VERTEX_PROJECT_ID=theirs",
			err: "CLAUDE_CODE_USE_VERTEX tells claude to use Vertex AI, but no project is named",
		},
		"no Google login": {agent: claude, host: vertex + "GOOGLE_APPLICATION_CREDENTIALS=gone.json", err: "gcloud auth"},
		"Gemini": {
			agent: gemini, host: google + "GOOGLE_CLOUD_PROJECT=shop GOOGLE_CLOUD_LOCATION=global",
			path: "/v1beta1" + stream, target: "https://aiplatform.googleapis.com/v1beta1/projects/shop/locations/global" + stream,
		},
		"Gemini with a key": {
			agent: gemini, host: google + "GOOGLE_API_KEY=secret-g", header: "X-Goog-Api-Key=secret-g",
			path: "/v1beta1" + stream, target: "https://aiplatform.googleapis.com/v1beta1" + stream,
		},
		"Gemini with neither": {agent: gemini, host: google, err: "set GOOGLE_CLOUD_PROJECT and GOOGLE_CLOUD_LOCATION"},
		"Foundry": {
			agent: claude, host: foundry + "ANTHROPIC_FOUNDRY_RESOURCE=shop ANTHROPIC_FOUNDRY_API_KEY=secret-f",
			header: "X-Api-Key=secret-f", path: "/v1/messages", target: "https://shop.services.ai.azure.com/anthropic/v1/messages",
		},
		"Foundry with no key": {agent: claude, host: foundry + "ANTHROPIC_FOUNDRY_RESOURCE=shop", err: "set ANTHROPIC_FOUNDRY_API_KEY"},
	} {
		t.Run(name, func(t *testing.T) {
			host := variables(c.host)
			for name, value := range logins {
				if host[name] == "" {
					host[name] = value
				}
			}
			assert.Assert(t, c.agent.UsesCloud(host))
			sources := CloudSources{Host: host, Workspace: variables(c.workspace), Transport: &http.Transport{}}
			got, err := c.agent.CloudCredentials(t.Context(), sources)
			if c.err != "" {
				assert.ErrorContains(t, err, c.err)
				return
			}
			assert.NilError(t, err)
			assert.Check(t, cmp.Equal(got.Routes[0].Target(http.MethodPost, c.path), c.target))
			assert.Check(t, c.notice == "" || got.Notice == c.notice, got.Notice)
			for name, value := range variables(c.inside) {
				assert.Check(t, cmp.Equal(got.Variables[name], value), name)
			}
			if name, value, hasKey := strings.Cut(c.header, "="); hasKey {
				assert.Check(t, cmp.Equal(got.Routes[0].Header.Get(name), value))
			}
			assert.Check(t, (got.Routes[0].Signer == nil) == (c.header != ""))
			assert.Check(t, !strings.Contains(fmt.Sprint(got.Variables, got.Notice), "secret-"), got.Variables)
			proxy, _, err := c.agent.KeyProxyConfig(got)
			assert.NilError(t, err)
			assert.Check(t, cmp.Equal(hosts(proxy.Keyed)+hosts(proxy.Direct), ""))
		})
	}
}

func TestOnlyTheUserTurnsACloudOn(t *testing.T) {
	home, _ := withCloudLogins(t)
	const toggle = "CLAUDE_CODE_USE_BEDROCK"
	assert.NilError(t, os.Mkdir(filepath.Join(home, ".claude"), 0o755))
	for name, c := range map[string]struct {
		exported, settings string
		own, repositorys   config.Env
		want               bool
	}{
		"nobody":                {},
		"exported":              {exported: "1", want: true},
		"in settings":           {exported: "0", settings: "true", want: true},
		"in config.yaml":        {own: config.Env{toggle + "=1"}, want: true},
		"by name there":         {exported: "1", own: config.Env{toggle}, want: true},
		"turned off there":      {settings: "1", own: config.Env{toggle + "=0"}},
		"by a repository":       {repositorys: config.Env{toggle + "=1"}},
		"passed in, as by hand": {exported: "1", repositorys: config.Env{toggle}},
	} {
		t.Setenv(toggle, c.exported)
		settings := map[string]Variables{}
		if c.settings != "" {
			settings["env"] = Variables{toggle: c.settings}
		}
		content, _ := json.Marshal(settings)
		assert.NilError(t, os.WriteFile(filepath.Join(home, ".claude", "settings.json"), content, 0o600))
		cfg := config.Config{Env: c.repositorys}.WithDefaults(config.User{Env: c.own})
		assert.Check(t, cmp.Equal(claude.UsesCloud(claude.HostEnvironment(cfg)), c.want), name)
	}
}
