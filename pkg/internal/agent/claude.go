package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

var claude = &Adapter{
	name: "claude", npmPackage: "@anthropic-ai/claude-code", version: "2.1.358",
	apis: []api{{
		keys:    []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"},
		address: "ANTHROPIC_BASE_URL", url: "https://api.anthropic.com",
		logins:          []string{"https://platform.claude.com"},
		subscriptionKey: "CLAUDE_CODE_OAUTH_TOKEN", proxyKey: "ANTHROPIC_AUTH_TOKEN",
	}},
	env: []string{
		"IS_SANDBOX=1", // or it refuses to skip permissions as root
		"DISABLE_AUTOUPDATER=1", "DISABLE_INSTALLATION_CHECKS=1",
		// This moves the lock for a refresh too, so that of all sandboxes only one spends the refresh token.
		"CLAUDE_SECURESTORAGE_CONFIG_DIR=" + LoginDir,
	},
	settings:    []string{customHeadersVariable},
	preference:  claudePreference,
	offline:     Variables{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
	clouds:      claudeClouds,
	reportsCost: true,
	login:       loginFlow{command: []string{"auth", "login"}}, // its page shows a code to paste
	layout:      claudeLayout,

	args: func(run Invocation) []string {
		args := withModel([]string{"--dangerously-skip-permissions"}, "--model", run.model)
		if run.Budget > 0 {
			args = append(args, fmt.Sprintf("--max-budget-usd=%f", run.Budget))
		}
		if run.Headless {
			args = append(args, "-p", "--output-format", "stream-json", "--verbose")
		}
		return args
	},

	setup: func(run Invocation) HomeSetup {
		// It asks whether to use a key, and remembers the answer by the key's end.
		key := run.Variables["ANTHROPIC_API_KEY"]
		var projects []string
		for _, folder := range run.trustedFolders() {
			projects = append(projects, folder+`: {"hasTrustDialogAccepted": true}`)
		}
		return HomeSetup{
			JSON: map[string]json.RawMessage{
				".claude.json": fmt.Appendf(nil, `{"hasCompletedOnboarding": true, "projects": {%s},
					"customApiKeyResponses": {"approved": [%s], "rejected": []}}`, strings.Join(projects, ", "), quoted(key[max(len(key)-20, 0):])),
				".claude/settings.json": []byte(`{"skipDangerousModePermissionPrompt": true}`),
			},
			Credentials: []string{".claude/.credentials.json"}, // for versions that lack the variable above
			AccountKeys: map[string][]string{".claude.json": {"oauthAccount", "primaryApiKey"}},
		}
	},

	parseLogins: func(files LoginFiles) []StoredLogin {
		type tokens struct{ AccessToken, RefreshToken string }
		oauth := decode[struct{ ClaudeAiOauth *tokens }](files[".credentials.json"]).ClaudeAiOauth
		key := decode[struct{ PrimaryAPIKey string }](files[".claude.json"]).PrimaryAPIKey
		switch {
		case key != "" && (oauth == nil || *oauth == tokens{}):
			return []StoredLogin{{tokens: []string{key}}}
		case oauth != nil:
			return []StoredLogin{{subscription: true, tokens: []string{oauth.AccessToken, oauth.RefreshToken}}}
		}
		return nil
	},

	reporting: reporting{
		files: map[string]string{"/etc/claude-code/managed-settings.d/docker-sandbox.json": hooksJSON(
			"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Notification", "Stop", "StopFailure",
		)},
		// It has no hook for a turn that is cancelled, nor for one that begins with "!".
		watch:        ReportSetup{Sessions: ".claude/sessions", Request: `^\{"type":"api-request",.{0,300}"querySource":"repl_main_thread`},
		headlessArgs: []string{"-p", "--print"},
	},

	newParser: func() parser { return &claudeParser{} },
}

type claudeParser struct {
	resetAt time.Time
	// errorName is Claude's own class for the last message, if that told of an error.
	errorName string
}

type claudeLine struct {
	Type, Subtype, Error string
	Message              struct {
		Content []struct {
			Type, Text, Name string
			Input            json.RawMessage
		}
	}
	Attempt     int
	ErrorStatus int `json:"error_status"`
	RateLimit   struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`

	Result  string
	Errors  []string
	Status  int     `json:"api_error_status"`
	IsError bool    `json:"is_error"`
	Turns   int     `json:"num_turns"`
	Cost    float64 `json:"total_cost_usd"`
	Usage   struct {
		Input        int `json:"input_tokens"`
		CacheWritten int `json:"cache_creation_input_tokens"`
		CacheRead    int `json:"cache_read_input_tokens"`
		Output       int `json:"output_tokens"`
	}
}

func (p *claudeParser) parse(raw []byte) (events []Event) {
	switch line := decode[claudeLine](raw); {
	case line.Type == "assistant":
		p.errorName = line.Error
		for _, block := range line.Message.Content {
			if block.Type == "tool_use" {
				events = append(events, Event{tool: describeTool(block.Name, block.Input)})
			} else if block.Text != "" {
				events = append(events, Event{text: block.Text})
			}
		}
	case line.Type == "rate_limit_event" && line.RateLimit.Status == "rejected":
		p.resetAt = time.Unix(line.RateLimit.ResetsAt, 0)
	case line.Subtype == "api_retry":
		// It would retry for three minutes. The first 401 may only be an expired token.
		if (line.ErrorStatus == 401 || line.ErrorStatus == 403) && line.Attempt > 1 {
			return []Event{{failure: &Failure{Kind: FailureLogin, Message: fmt.Sprint("HTTP ", line.ErrorStatus)}}}
		}
		if line.ErrorStatus == 0 {
			return []Event{{notice: "The model's API cannot be reached; retrying"}}
		}
		return []Event{{notice: fmt.Sprintf("The model's API failed (HTTP %d); retrying", line.ErrorStatus)}}
	case line.Type == "result":
		result := Event{reply: &line.Result, turns: line.Turns, usage: Usage{
			InputTokens:  line.Usage.Input + line.Usage.CacheWritten + line.Usage.CacheRead,
			OutputTokens: line.Usage.Output,
			Cost:         line.Cost,
		}}
		if line.Subtype == "error_max_budget_usd" {
			result.failure = &Failure{Kind: FailureBudget}
		} else if line.IsError { // even with the subtype "success"
			result.failure = p.failure(line)
		}
		return []Event{result}
	}
	return events
}

func (p *claudeParser) failure(result claudeLine) *Failure {
	// A lost network has no status.
	implied := map[string]int{"server_error": http.StatusServiceUnavailable, "rate_limit": http.StatusTooManyRequests}
	message := cmp.Or(result.Result, strings.Join(result.Errors, "; "), result.Subtype)
	failure := classify(cmp.Or(result.Status, implied[p.errorName]), message)
	failure.ResetAt = p.resetAt
	return failure
}
