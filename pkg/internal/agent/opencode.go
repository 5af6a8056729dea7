package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

var opencode = &adapter{
	name: "opencode", npmPackage: "opencode-ai", version: "1.19.5",
	keys:        []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "OPENROUTER_API_KEY", "OPENCODE_API_KEY"},
	settings:    []string{"ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"},
	env:         []string{"OPENCODE_DISABLE_AUTOUPDATE=1", `OPENCODE_PERMISSION={"*":"allow"}`},
	reportsCost: true,
	login:       []string{"auth", "login"},

	args: func(run invocation) []string {
		var args []string
		if run.headless {
			args = []string{"run", "--format", "json", "--auto"}
		}
		return withModel(args, "--model", run.model)
	},

	setup: func(briefing string) homeSetup {
		return homeSetup{
			Files:       map[string]string{".config/opencode/AGENTS.md": briefing},
			Credentials: []string{".local/share/opencode/auth.json"},
		}
	},

	// Claude Code adds the API's version to this address, and opencode does not.
	translate: func(name, value string) string {
		if name != "ANTHROPIC_BASE_URL" {
			return value
		}
		return strings.TrimSuffix(strings.TrimRight(value, "/"), "/v1") + "/v1"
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

func (opencodeParser) parse(raw []byte) []event {
	switch line := decode[opencodeLine](raw); line.Type {
	case "text":
		return []event{{text: line.Part.Text, reply: &line.Part.Text}}
	case "tool_use":
		return []event{{tool: describeTool(line.Part.Tool, line.Part.State.Input), reply: new("")}}
	case "step_finish":
		tokens := line.Part.Tokens
		return []event{{turns: 1, usage: Usage{
			InputTokens: tokens.Input + tokens.Cache.Read + tokens.Cache.Write, OutputTokens: tokens.Output + tokens.Reasoning, Cost: line.Part.Cost,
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
		return []event{{failure: classify(message)}}
	}
	return nil
}
