package agent

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestPreferences(t *testing.T) {
	const offline = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"
	for name, c := range map[string]struct {
		host, workspace, want string
		contained             bool
	}{
		"nothing":             {host: "ANTHROPIC_API_KEY=k CLAUDE_CODE_ENTRYPOINT=cli"},
		"the host's":          {host: "ANTHROPIC_MODEL=opus DISABLE_TELEMETRY=1", want: "ANTHROPIC_MODEL=opus DISABLE_TELEMETRY=1"},
		"the workspace's win": {host: "ANTHROPIC_MODEL=opus", workspace: "ANTHROPIC_MODEL=haiku"},
		"contained":           {contained: true, want: offline + "=1"},
		"which env can undo":  {contained: true, workspace: offline + "="},
	} {
		got := claude.Preferences(variables(c.host), variables(c.workspace), c.contained)
		assert.Check(t, cmp.DeepEqual(got, variables(c.want)), name)
	}
}

func TestAModelOnTheHostsLocalhost(t *testing.T) {
	for _, server := range []string{"http://localhost:4000", "http://127.0.0.1:4000", "https://[::1]:4000"} {
		host := variables("OPENAI_API_KEY=secret-key OPENAI_BASE_URL=" + server + "/llm/v1/")
		got, err := codex.ThroughHost(codex.ChooseCredentials(CredentialSources{Host: host}), false)
		assert.NilError(t, err)
		route := got.Routes[0]
		assert.Check(t, cmp.Equal(got.Variables["OPENAI_BASE_URL"], route.Address()+"/llm/v1"))
		assert.Check(t, cmp.DeepEqual(route.Keys, map[string]string{got.Variables["OPENAI_API_KEY"]: "secret-key"}))
		assert.Check(t, !strings.Contains(fmt.Sprint(got.Variables), "secret-key"))
		assert.Check(t, cmp.Equal(route.Target(http.MethodPost, "/llm/v1/responses"), server+"/llm/v1/responses"))
		assert.Check(t, cmp.Equal(route.Target(http.MethodGet, "/llm/v1/models"), server+"/llm/v1/models"))
		for _, path := range []string{"/v1/responses", "/llm/v1/key/generate", "/api/pull", "/llm/v1/models/load"} {
			assert.Check(t, cmp.Equal(route.Target(http.MethodPost, path), ""), path)
		}
		proxy, _, err := codex.KeyProxyConfig(got)
		assert.NilError(t, err)
		assert.Check(t, cmp.Equal(hosts(proxy.Keyed)+hosts(proxy.Direct), ""))
	}
	_, err := codex.ThroughHost(Credentials{Variables: variables("OPENAI_BASE_URL=http://me:secret@localhost")}, false)
	assert.Check(t, cmp.Error(err, "OPENAI_BASE_URL is not an address such as https://models.example.com/v1, "+
		"with no password or query; correct it"))
}

func TestWhatElseGoesThroughTheHost(t *testing.T) {
	for name, c := range map[string]struct {
		address, headers string
		contained, want  bool
	}{
		"another server":               {address: "https://llm.example.com", contained: true},
		"the host, by Docker's name":   {address: "http://host.docker.internal:4000"},
		"a header":                     {headers: "X-Team: shop", contained: true},
		"a secret header":              {headers: "X-Team: shop\r\nX-Gateway-Key: secret-h\n"},
		"a secret header, if kept out": {headers: "X-Team: shop\r\nX-Gateway-Key: secret-h\n", contained: true, want: true},
	} {
		host := Variables{"ANTHROPIC_BASE_URL": c.address, customHeadersVariable: c.headers}
		got, err := claude.ThroughHost(Credentials{Variables: host}, c.contained)
		assert.NilError(t, err)
		assert.Assert(t, cmp.Equal(len(got.Routes) > 0, c.want), name)
		if c.want {
			assert.Check(t, cmp.DeepEqual(got.Routes[0].Header, http.Header{"X-Team": {"shop"}, "X-Gateway-Key": {"secret-h"}}))
			assert.Check(t, !strings.Contains(fmt.Sprint(got.Variables), "secret-h"))
		} else {
			assert.Check(t, cmp.DeepEqual(got.Variables, host), name)
		}
	}
}

func TestPlanLogin(t *testing.T) {
	for _, c := range []struct {
		agent                         *Adapter
		given, obstacle, args, notice string
	}{
		{agent: codex, args: "login"},
		{agent: codex, obstacle: "it is taken", args: "login --device-auth", notice: "As it is taken, this login uses a device code"},
		{agent: codex, given: "--with-api-key", obstacle: "it is taken", args: "login --with-api-key"},
		{agent: opencode, obstacle: "it is taken", args: "auth login", notice: "choose its headless one"},
		{agent: gemini, args: "--skip-trust", notice: "paid Gemini Code Assist licence. Without one, set GEMINI_API_KEY."},
		{agent: claude, given: "--console", args: "auth login --console"},
	} {
		plan := c.agent.PlanLogin(strings.Fields(c.given), c.obstacle)
		assert.Check(t, cmp.Equal(strings.Join(plan.Args, " "), c.args))
		assert.Check(t, strings.Contains(plan.Notice, c.notice) && (plan.Notice == "") == (c.notice == ""), plan.Notice)
	}
}
