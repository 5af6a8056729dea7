package agent

import (
	"regexp"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bring"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// This file says where each agent keeps the user's set-up. A setting is harmless if it holds no secret, runs no
// program, and neither turns permission prompts on nor our status hooks off.

var (
	claudeMoves = []bring.Move{
		{Path: ".claude", Variable: "CLAUDE_CONFIG_DIR"},
		{Path: ".claude.json", Variable: "CLAUDE_CONFIG_DIR", Below: ".claude.json"},
	}
	claudeSkills = bring.Folder{Path: ".claude/skills", Noun: "skill"}
	sharedSkills = bring.Folder{Path: ".agents/skills", Noun: "skill"}
)

// claudePreference matches the variables that choose Claude's models, limits and features.
var claudePreference = regexp.MustCompile(`^(ANTHROPIC_(\w+_)?MODEL(_OPTION)?|ANTHROPIC_BETAS|VERTEX_REGION_\w+|` +
	`ANTHROPIC_BEDROCK_(REGION_PREFIX|SERVICE_TIER)|MAX_(THINKING|MCP_OUTPUT)_TOKENS|ENABLE_TOOL_SEARCH|` +
	`(API|BASH_DEFAULT|BASH_MAX)_TIMEOUT_MS|BASH_MAX_OUTPUT_LENGTH|MCP_(TOOL_)?TIMEOUT|CLAUDE_AUTOCOMPACT_PCT_OVERRIDE|` +
	`DO_NOT_TRACK|DISABLE_(TELEMETRY|ERROR_REPORTING|COST_WARNINGS|PROMPT_CACHING\w*|AUTO_COMPACT)|` +
	`CLAUDE_CODE_(SUBAGENT_MODEL|EFFORT_LEVEL|MAX_OUTPUT_TOKENS|NO_FLICKER|DISABLE_\w+|EXPERIMENTAL_\w+))$`)

var claudeLayout = bring.Layout{
	Dir: ".claude", Moves: claudeMoves, Plugins: ".claude/plugins/cache",
	Instructions: ".claude/CLAUDE.md", InstructionSources: []string{".claude/CLAUDE.md"},
	Folders: []bring.Folder{
		{Path: ".claude/rules", Noun: "rule"},
		claudeSkills,
		{Path: ".claude/commands", Noun: "command"},
		{Path: ".claude/agents", Noun: "subagent"},
		{Path: ".claude/output-styles", Noun: "output style"},
		{Path: ".claude/themes", Noun: "theme"},
		{Path: ".claude/keybindings.json"},
		{Path: ".claude/hooks", Noun: "hook file", IsHooks: true},
	},
	Settings: []bring.SettingsFile{
		{
			Path: ".claude/settings.json",
			Harmless: strings.Fields(`model advisorModel fallbackModel modelOverrides effortLevel fastMode
				alwaysThinkingEnabled showThinkingSummaries outputStyle language attribution includeCoAuthoredBy
				includeGitInstructions permissions.deny skillOverrides claudeMdExcludes autoMemoryEnabled
				autoCompactEnabled cleanupPeriodDays respectGitignore plansDirectory promptSuggestionEnabled
				theme editorMode verbose tui viewMode preferredNotifChannel prefersReducedMotion showTurnDuration
				spinnerTipsEnabled spinnerTipsOverride spinnerVerbs syntaxHighlightingDisabled
				terminalProgressBarEnabled feedbackSurveyRate`),
			Hooks:     []string{"hooks", "statusLine", "fileSuggestion"},
			Variables: "env", HarmlessVariable: claudePreference.MatchString,
			HostVariable: cloudVariable.MatchString,
		},
		{
			Path: ".claude.json", IsState: true, Servers: "mcpServers", Projects: "projects",
			Harmless: strings.Fields(`theme editorMode verbose autoCompactEnabled preferredNotifChannel`),
		},
	},
}

var codexLayout = bring.Layout{
	Dir: ".codex", Moves: []bring.Move{{Path: ".codex", Variable: "CODEX_HOME"}}, Plugins: ".codex/plugins/cache",
	Instructions: ".codex/AGENTS.md", InstructionSources: []string{".codex/AGENTS.override.md", ".codex/AGENTS.md"},
	Folders: []bring.Folder{
		{Path: ".codex/skills", Noun: "skill"},
		sharedSkills,
		{Path: ".codex/prompts", Noun: "command"},
		{Path: ".codex/agents", Noun: "subagent"},
		{Path: ".codex/themes", Noun: "theme"},
		{Path: ".codex/hooks.json", IsHooks: true},
		{Path: ".codex/hooks", Noun: "hook file", IsHooks: true},
	},
	Settings: []bring.SettingsFile{{
		Path: codexSettings,
		Harmless: strings.Fields(`model review_model model_reasoning_effort plan_mode_reasoning_effort
			model_reasoning_summary model_verbosity model_context_window model_auto_compact_token_limit service_tier
			personality developer_instructions compact_prompt web_search project_doc_max_bytes
			project_doc_fallback_filenames hide_agent_reasoning show_raw_agent_reasoning agents skills history
			analytics feedback tui.theme tui.keymap tui.animations tui.notifications tui.notification_method
			tui.alternate_screen tui.show_tooltips tui.status_line tui.terminal_title tui.vim_mode_default`),
		Hooks:   []string{"hooks", "notify"},
		Servers: "mcp_servers",
	}},
}

var geminiLayout = bring.Layout{
	Dir: ".gemini", Plugins: ".gemini/extensions",
	Moves:        []bring.Move{{Path: ".gemini", Variable: "GEMINI_CLI_HOME", Below: ".gemini"}},
	Instructions: ".gemini/GEMINI.md", InstructionSources: []string{".gemini/GEMINI.md"},
	Folders: []bring.Folder{
		{Path: ".gemini/skills", Noun: "skill"},
		sharedSkills,
		{Path: ".gemini/commands", Noun: "command"},
		{Path: ".gemini/agents", Noun: "subagent"},
		{Path: ".gemini/keybindings.json"},
		{Path: ".gemini/hooks", Noun: "hook file", IsHooks: true},
	},
	Settings: []bring.SettingsFile{{
		Path: ".gemini/settings.json",
		Harmless: strings.Fields(`model ui skills agents.overrides contextManagement general.vimMode
			general.enableNotifications general.notificationMethod general.sessionRetention general.maxAttempts
			context.importFormat context.includeDirectoryTree context.discoveryMaxDirs tools.exclude
			tools.shell.showColor tools.shell.inactivityTimeout tools.truncateToolOutputThreshold useWriteTodos`),
		Hooks:   []string{"hooks"},
		Servers: "mcpServers", FileNames: "context.fileName",
	}},
}

const opencodeDir = ".config/opencode"

var opencodeLayout = bring.Layout{
	Dir:   opencodeDir,
	Moves: append([]bring.Move{{Path: opencodeDir, Variable: "XDG_CONFIG_HOME", Below: "opencode"}}, claudeMoves...),
	// It reads Claude's instructions only while it has none of its own, which our briefing would be.
	Instructions:       opencodeDir + "/AGENTS.md",
	InstructionSources: []string{opencodeDir + "/AGENTS.md", ".claude/CLAUDE.md"},
	Folders: append([]bring.Folder{claudeSkills, sharedSkills}, bothSpellings(
		bring.Folder{Path: "skill", Noun: "skill"},
		bring.Folder{Path: "command", Noun: "command"},
		bring.Folder{Path: "agent", Noun: "subagent"},
		bring.Folder{Path: "mode", Noun: "subagent"},
		bring.Folder{Path: "theme", Noun: "theme"},
		bring.Folder{Path: "plugin", Noun: "plugin", IsHooks: true},
		bring.Folder{Path: "tool", Noun: "tool", IsHooks: true},
	)...),
	Settings: []bring.SettingsFile{
		{
			Path: opencodeDir + "/opencode.json", Others: []string{opencodeDir + "/opencode.jsonc"},
			Harmless: strings.Fields(`model small_model default_agent agent command instructions username tools
				compaction snapshot disabled_providers enabled_providers theme keybinds`),
			Hooks:   []string{"plugin", "formatter", "lsp"},
			Servers: "mcp",
		},
		{
			Path: opencodeDir + "/tui.json", Others: []string{opencodeDir + "/tui.jsonc"},
			Harmless: strings.Fields(`theme keybinds scroll_speed scroll_acceleration diff_style mouse`),
			Hooks:    []string{"plugin"},
		},
	},
}

// bothSpellings returns opencode's folders, which it reads in the singular and in the plural.
func bothSpellings(folders ...bring.Folder) (all []bring.Folder) {
	for _, folder := range folders {
		for _, ending := range []string{"", "s"} {
			spelled := folder
			spelled.Path = opencodeDir + "/" + folder.Path + ending
			all = append(all, spelled)
		}
	}
	return all
}

// UserSetup returns what a built-in agent gets of the user's set-up on the host. repository is the main checkout.
func (a *Adapter) UserSetup(wanted config.Bring, repository string, run Invocation) (bring.Bundle, error) {
	layout := a.layout
	layout.Seeds = a.setup(run).Defaults
	return bring.Agent(layout, wanted, repository)
}

// FolderMovedBy returns the workspace's variable that keeps the agent from finding its set-up, or "".
func (a *Adapter) FolderMovedBy(workspace Variables) string { return a.layout.MovedBy(workspace) }
