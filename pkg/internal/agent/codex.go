package agent

import (
	"cmp"
	"fmt"
)

var codexAPI = api{
	keys: []string{"CODEX_API_KEY", "OPENAI_API_KEY"}, address: "OPENAI_BASE_URL", url: "https://api.openai.com/v1",
	logins: []string{"https://chatgpt.com", "https://auth.openai.com"},
}

const (
	codexSettings    = ".codex/config.toml"
	chatGPTLoginPort = 1455
)

var codex = &Adapter{
	name: "codex", npmPackage: "@openai/codex", version: "0.177.3",
	apis: []api{codexAPI},
	login: loginFlow{
		command: []string{"login"}, port: chatGPTLoginPort, noBrowser: []string{"--device-auth"},
		noBrowserNeeds: "this login uses a device code. You or your workspace's admin must first turn those on, " +
			"in ChatGPT's security settings.",
	},
	ignoredKeys: []string{"OPENAI_API_KEY"},
	layout:      codexLayout,

	args: func(run Invocation) []string {
		// Its daemon would copy 400 MB into HOME.
		args := []string{"--no-daemon"}
		if run.Headless {
			args = []string{"exec", "--json"}
		}
		args = append(args, "--dangerously-bypass-approvals-and-sandbox", "-c", "check_for_update_on_startup=false")
		// The built-in provider ignores a base URL, and interactively the key variables too.
		if key, url := run.Variables.first(codexAPI.keys...), run.Variables[codexAPI.address]; key != "" || url != "" {
			auth := "requires_openai_auth=true"
			if key != "" {
				auth = "env_key=" + quoted(key)
			}
			provider := fmt.Sprintf(`model_providers.sandbox={name="OpenAI",wire_api="responses",base_url=%s,%s}`,
				quoted(cmp.Or(url, codexAPI.url)), auth)
			args = append(args, "-c", `model_provider="sandbox"`, "-c", provider)
		}
		args = withModel(args, "--model", run.model)
		if run.Headless {
			args = append(args, "-")
		}
		return args
	},

	setup: func(run Invocation) HomeSetup {
		projects := ""
		for _, folder := range run.trustedFolders() {
			projects += "[projects." + folder + "]\ntrust_level = \"trusted\"\n"
		}
		return HomeSetup{
			Defaults:    map[string]string{codexSettings: projects},
			Credentials: []string{".codex/auth.json"},
		}
	},

	parseLogins: func(files LoginFiles) []StoredLogin {
		auth := decode[struct {
			Key    string `json:"OPENAI_API_KEY"`
			Tokens *oauthTokens
		}](files["auth.json"])
		switch {
		case auth.Tokens != nil:
			return []StoredLogin{auth.Tokens.login()}
		case auth.Key != "":
			return []StoredLogin{{tokens: []string{auth.Key}}}
		}
		return nil
	},

	reporting: reporting{
		// Hooks from anywhere else must first be trusted by the user.
		files: map[string]string{"/etc/codex/config.toml": hooksTOML(
			"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PermissionRequest", "Stop", "Interrupt",
		)},
		watch:        ReportSetup{Ending: `"payload":\{"type":"task_complete".*"error":\{`}, // a turn that fails
		headlessArgs: []string{"exec", "e"},
	},

	newParser: func() parser { return codexParser{} },
}

type codexParser struct{}

type codexLine struct {
	Type, Message string
	Error         struct{ Message string }
	Item          struct {
		Type, Text, Command string
		Changes             []struct{ Path string }
	}
	Usage struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
}

func (codexParser) parse(raw []byte) (events []Event) {
	switch line := decode[codexLine](raw); line.Type + " " + line.Item.Type {
	case "item.started command_execution":
		return []Event{{tool: "shell " + line.Item.Command, turns: 1}}
	case "item.completed file_change":
		for _, change := range line.Item.Changes {
			events = append(events, Event{tool: "edit " + change.Path})
		}
		return append(events, Event{turns: 1})
	case "item.completed agent_message":
		return []Event{{text: line.Item.Text, reply: &line.Item.Text}}
	case "turn.completed ":
		return []Event{{turns: 1, usage: Usage{InputTokens: line.Usage.Input, OutputTokens: line.Usage.Output}}}
	case "turn.failed ":
		return []Event{{failure: classify(0, line.Error.Message)}}
	case "error ":
		// These may be mere retries, but no retry mends a bad key.
		if problem := classify(0, line.Message); problem.Kind == FailureLogin {
			return []Event{{failure: problem}}
		}
		return []Event{{notice: line.Message}}
	}
	return nil
}
