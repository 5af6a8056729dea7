package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// providerName keeps whatever else a sandbox has put in the login out of our messages.
var providerName = regexp.MustCompile(`^[\w.-]{1,40}$`)

var opencode = &Adapter{
	name: "opencode", npmPackage: "opencode-ai", version: "1.19.5",
	apis: []api{
		{
			provider: "anthropic", keys: []string{"ANTHROPIC_API_KEY"},
			address: "ANTHROPIC_BASE_URL", url: "https://api.anthropic.com",
		},
		{
			provider: "openai", keys: []string{"OPENAI_API_KEY"},
			address: "OPENAI_BASE_URL", url: "https://api.openai.com/v1", logins: codexAPI.logins,
		},
		{
			provider: "google", keys: []string{"GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"},
			address: "GOOGLE_GEMINI_BASE_URL", url: "https://generativelanguage.googleapis.com",
		},
		{
			provider: "openrouter", keys: []string{"OPENROUTER_API_KEY"},
			address: "OPENROUTER_BASE_URL", url: "https://openrouter.ai/api/v1",
		},
		{
			provider: "opencode", keys: []string{"OPENCODE_API_KEY"},
			address: "OPENCODE_BASE_URL", url: "https://opencode.ai/zen/v1",
		},
	},
	env:         []string{"OPENCODE_DISABLE_AUTOUPDATE=1", `OPENCODE_PERMISSION={"*":"allow"}`},
	reportsCost: true,
	login: loginFlow{
		command: []string{"auth", "login"}, port: chatGPTLoginPort,
		noBrowserNeeds: "ChatGPT's browser login cannot finish; choose its headless one.",
	},
	otherLogins: map[string]string{"github-copilot": "https://api.githubcopilot.com"},
	layout:      opencodeLayout,

	args: func(run Invocation) []string {
		var args []string
		if run.Headless {
			args = []string{"run", "--format", "json", "--auto"}
		}
		return withModel(args, "--model", run.model)
	},

	setup: func(Invocation) HomeSetup {
		return HomeSetup{Credentials: []string{".local/share/opencode/auth.json"}}
	},

	parseLogins: func(files LoginFiles) (logins []StoredLogin) {
		accounts := decode[map[string]struct{ Type, Key, Access, Refresh string }](files["auth.json"])
		for _, provider := range slices.Sorted(maps.Keys(accounts)) {
			if account := accounts[provider]; providerName.MatchString(provider) {
				logins = append(logins, StoredLogin{
					provider: provider, subscription: account.Type == "oauth",
					tokens: []string{account.Key, account.Access, account.Refresh},
				})
			}
		}
		return logins
	},

	translate: func(values Variables) {
		// Other agents add the API's version to these addresses, and opencode does not.
		for name, version := range map[string]string{"ANTHROPIC_BASE_URL": "/v1", "GOOGLE_GEMINI_BASE_URL": "/v1beta"} {
			if values[name] != "" {
				values[name] = strings.TrimSuffix(strings.TrimRight(values[name], "/"), version) + version
			}
		}
		// It offers Google's models for either key, and reads only this one.
		if name := values.first("GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"); name != "" {
			values["GOOGLE_GENERATIVE_AI_API_KEY"] = values[name]
		}
		// It reads no variable for these.
		var providers []string
		for provider, name := range map[string]string{
			"google": "GOOGLE_GEMINI_BASE_URL", "openrouter": "OPENROUTER_BASE_URL", "opencode": "OPENCODE_BASE_URL",
		} {
			if values[name] != "" {
				providers = append(providers, fmt.Sprintf(`%q: {"options": {"baseURL": %s}}`, provider, quoted(values[name])))
			}
		}
		if len(providers) > 0 {
			values["OPENCODE_CONFIG_CONTENT"] = `{"provider": {` + strings.Join(providers, ", ") + "}}"
		}
	},

	reporting: reporting{
		files:        map[string]string{"/etc/opencode/opencode.json": `{"plugin": ["file:///opt/agent/opencode.mjs"]}`},
		env:          []string{"npm_config_fetch_retries=0"}, // see opencode.mjs
		headlessArgs: []string{"run"},
	},

	newParser: func() parser { return opencodeParser{} },
}

type opencodeParser struct{}

type opencodeLine struct {
	Type string
	Part struct {
		Text, Tool string
		State      struct{ Input json.RawMessage }
		Cost       float64
		Tokens     struct {
			Input, Output, Reasoning int
			Cache                    struct{ Read, Write int }
		}
	}
	Error struct {
		Name string
		Data struct {
			Message    string
			StatusCode int
		}
	}
}

func (opencodeParser) parse(raw []byte) []Event {
	switch line := decode[opencodeLine](raw); line.Type {
	case "text":
		return []Event{{text: line.Part.Text, reply: &line.Part.Text}}
	case "tool_use":
		return []Event{{tool: describeTool(line.Part.Tool, line.Part.State.Input), reply: new("")}}
	case "step_finish":
		tokens := line.Part.Tokens
		return []Event{{turns: 1, usage: Usage{
			InputTokens:  tokens.Input + tokens.Cache.Read + tokens.Cache.Write,
			OutputTokens: tokens.Output + tokens.Reasoning,
			Cost:         line.Part.Cost,
		}}}
	case "error":
		message := cmp.Or(line.Error.Data.Message, line.Error.Name)
		if status := line.Error.Data.StatusCode; status != 0 {
			message = fmt.Sprintf("%s (HTTP %d)", message, status)
		}
		// This is all that it says about a provider without a key.
		if strings.HasPrefix(message, "Unexpected server error") {
			message += " Check the model's name, and set its provider's key or run `docker sandbox login opencode`."
		}
		return []Event{{failure: classify(line.Error.Data.StatusCode, message)}}
	}
	return nil
}
