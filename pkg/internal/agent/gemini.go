package agent

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
)

var gemini = &Adapter{
	name: "gemini", npmPackage: "@google/gemini-cli", version: "0.72.0",
	apis: []api{{
		keys:    []string{"GEMINI_API_KEY"},
		address: "GOOGLE_GEMINI_BASE_URL", url: "https://generativelanguage.googleapis.com",
		logins: []string{"https://cloudcode-pa.googleapis.com", "https://oauth2.googleapis.com"},
	}},
	settings:   []string{"GOOGLE_CLOUD_PROJECT"},
	env:        []string{"NO_BROWSER=true"},
	preference: regexp.MustCompile(`^GEMINI_MODEL$`),
	clouds:     geminiClouds,
	login: loginFlow{
		flags: []string{"--skip-trust"}, // it has no command for that, and asks at start
		needs: "a paid Gemini Code Assist licence",
	},
	ignoredKeys: []string{"GEMINI_API_KEY"},
	layout:      geminiLayout,

	args: func(run Invocation) []string {
		args := withModel([]string{"--yolo", "--skip-trust"}, "--model", run.model)
		if run.Headless {
			args = append(args, "--output-format", "stream-json")
		}
		return args
	},

	setup: func(run Invocation) HomeSetup {
		auth := "oauth-personal"
		if run.Variables.isOn(geminiVertex) {
			auth = "vertex-ai"
		} else if run.Variables["GEMINI_API_KEY"] != "" {
			auth = "gemini-api-key"
		}
		return HomeSetup{
			JSON: map[string]json.RawMessage{".gemini/settings.json": []byte(`{
				"security": {"auth": {"selectedType": ` + quoted(auth) + `}, "folderTrust": {"enabled": false}},
				"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
				"privacy": {"usageStatisticsEnabled": false}}`)},
			Credentials: []string{".gemini/oauth_creds.json", ".gemini/google_accounts.json"},
		}
	},

	parseLogins: func(files LoginFiles) []StoredLogin {
		if tokens := decode[oauthTokens](files["oauth_creds.json"]); tokens != (oauthTokens{}) {
			return []StoredLogin{tokens.login()}
		}
		return nil
	},

	reporting: reporting{
		files: map[string]string{"/etc/gemini-cli/system-defaults.json": hooksJSON(
			"SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "Notification", "AfterAgent",
		)},
		watch:        ReportSetup{Ending: `"type":"info","content":"Request cancelled`, Problem: `"type":"error","content":"`},
		headlessArgs: []string{"-p", "--prompt"},
	},

	newParser: func() parser { return &geminiParser{} },
}

// geminiParser gathers the pieces of a message until something else comes.
type geminiParser struct{ message strings.Builder }

type geminiLine struct {
	Type, Role, Content, Status, Message string
	ToolName                             string `json:"tool_name"`
	Parameters                           json.RawMessage
	Error                                struct{ Message string }
	Stats                                struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
}

func (p *geminiParser) parse(raw []byte) []Event {
	switch line := decode[geminiLine](raw); line.Type {
	case "message":
		if line.Role == "assistant" && p.message.Len() < bounded.MaxLine { // it echoes the prompt as the user's
			p.message.WriteString(line.Content)
		}
	case "tool_use":
		return []Event{{text: p.take()}, {tool: describeTool(line.ToolName, line.Parameters), turns: 1}}
	case "error":
		return []Event{{notice: line.Message}}
	case "result":
		reply := p.take()
		usage := Usage{InputTokens: line.Stats.Input, OutputTokens: line.Stats.Output}
		result := Event{text: reply, reply: &reply, turns: 1, usage: usage}
		if line.Status != "success" {
			result.failure = classify(0, line.Error.Message)
		}
		return []Event{result}
	}
	return nil
}

func (*geminiParser) piece(raw []byte) (string, bool) {
	line := decode[geminiLine](raw)
	return line.Content, line.Type == "message" && line.Role == "assistant"
}

func (*geminiParser) asOnePiece(text string) string {
	return `{"type":"message","role":"assistant","content":` + quoted(text) + `,"delta":true}`
}

func (p *geminiParser) take() string {
	defer p.message.Reset()
	return p.message.String()
}
