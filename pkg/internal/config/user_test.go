package config

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// setUserFile gives the test a home folder, which it returns, and a config.yaml.
func setUserFile(t *testing.T, content string) (home string) {
	t.Helper()
	home = t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "DOCKER_SANDBOX_HOME"} {
		t.Setenv(name, home)
	}
	assert.NilError(t, os.WriteFile(filepath.Join(home, UserFileName), []byte(content), 0o600))
	return home
}

func TestLoadUser(t *testing.T) {
	for content, c := range map[string]struct {
		want Notify
		err  string
	}{
		"":                                  {},
		"notify: false":                     {},
		"notify: true":                      {want: Notify{}},
		"\ufeffnotify: yes\r\n":             {want: Notify{}},
		`notify: "true"`:                    {want: Notify{}},
		`notify: ~/bin/tell --as "my self"`: {want: Notify{"~/bin/tell", "--as", "my self"}},
		`notify: [sh, -c, "cat >>log"]`:     {want: Notify{"sh", "-c", "cat >>log"}},
		"notify: cat >>log":                 {err: "line 1: \"notify\": no shell runs it"},
		"notify: []":                        {err: "names no program"},
		"notify: {command: x}":              {err: `"notify" takes a list`},
		"notfy: true":                       {err: `config.yaml: line 1: unknown key "notfy"; did you mean "notify"?`},
	} {
		setUserFile(t, content)
		user, err := LoadUser()
		if c.err != "" {
			assert.Check(t, cmp.ErrorContains(err, c.err))
			continue
		}
		assert.Check(t, err, content)
		assert.Check(t, cmp.DeepEqual(user.Notify, c.want), content)
	}
	t.Setenv("DOCKER_SANDBOX_HOME", t.TempDir())
	user, err := LoadUser()
	assert.NilError(t, err)
	assert.Check(t, user.Notify == nil)
}

func TestTheUsersOwnKeys(t *testing.T) {
	off, on := Switch(false), Switch(true)
	for content, c := range map[string]struct {
		want Bring
		err  string
	}{
		"bring:":                     {},
		"bring: false":               {want: Bring{Agent: &off}},
		"bring: yes":                 {want: Bring{Agent: &on}},
		"bring: {mcp: a, hooks: on}": {want: Bring{MCP: List{"a"}, Hooks: true}},
		"bring: {files: [~/.inputrc, .config/nvim/]}": {want: Bring{Files: HomeFiles{".inputrc", ".config/nvim"}}},
		"bring:\n  hooks:\u00a0true":                  {err: "line 2: it has a no-break space"},
		"bring: all":                                  {err: `"all" is neither true nor false`},
		"bring: [agent]":                              {err: `"bring" takes keys with values`},
		"bring: {hook: true}":                         {err: `unknown key "bring.hook"; did you mean "hooks"?`},
		"bring: {files: /etc/passwd}":                 {err: `"/etc/passwd" is not below your home folder`},
		"bring: {files: ~/../other}":                  {err: "is not below your home folder"},
		"bring: {files: ~/}":                          {err: "is not below your home folder"},
		"\ntemplate: go":                              {err: `line 2: "template" describes one repository; move it to that repository's sandbox.yaml`},
		"network: {allow: [a.test]}":                  {err: `"network.allow" describes one repository`},
		"workspace: {packages: a b}":                  {err: `"a b" is not a package's name`},
		"workspace: {packages: [-oa]}":                {err: `"-oa" is not a package's name`},
	} {
		setUserFile(t, content)
		user, err := LoadUser()
		if c.err != "" {
			assert.Check(t, cmp.ErrorContains(err, c.err))
			continue
		}
		assert.Check(t, err, content)
		assert.Check(t, cmp.DeepEqual(user.Bring, c.want), content)
	}

	home := setUserFile(t, "certificates: [~/a.pem, certs/b.pem]")
	user, err := LoadUser()
	assert.NilError(t, err)
	assert.DeepEqual(t, user.Certificates, List{filepath.Join(home, "a.pem"), filepath.Join(home, "certs", "b.pem")})

	assert.NilError(t, os.Rename(filepath.Join(home, UserFileName), filepath.Join(home, "config.yml")))
	_, err = LoadUser()
	assert.ErrorContains(t, err, "config.yml is not read under that name; rename it to config.yaml")
}

func TestARepositoryCannotAskForTheUsersKeys(t *testing.T) {
	home := setUserFile(t, "")
	for key, content := range map[string]string{
		"bring": "bring: {files: [~/.ssh]}", "notify": "notify: [sh, -c, x]", "certificates": "<<: {certificates: a.pem}",
	} {
		_, err := load(t, map[string]string{FileName: "base: main\n" + content})
		assert.Check(t, cmp.Error(err, `sandbox.yaml: line 2: a repository cannot ask for "`+key+
			`"; remove it here, and set it in your own `+filepath.Join(home, UserFileName)))
	}
}

func TestTheRepositorysValuesWinAndListsAddUp(t *testing.T) {
	setUserFile(t, `{env: [EDITOR=vi, DEBUG=0], limits: {cpus: 2, memory: 1g}, worktrees: ~/trees,
		network: {hostnames: true}, workspace: {packages: [jq, tree]}}`)
	cfg, err := load(t, map[string]string{FileName: `{env: DEBUG, limits: {cpus: 4}, worktrees: ../own,
		network: {hostnames: false}, workspace: {packages: jq=1.6}}`})
	assert.NilError(t, err)
	assert.DeepEqual(t, cfg.Env, Env{"EDITOR=vi", "DEBUG"})
	assert.DeepEqual(t, cfg.Workspace.Packages, Packages{"tree", "jq=1.6"})
	assert.Equal(t, cfg.Limits, Limits{CPUs: 4, Memory: 1 << 30})
	assert.Check(t, cfg.Worktrees == "../own" && !cfg.SharesWorktrees && !cfg.Network.Hostnames.IsOn())

	cfg, err = load(t, nil)
	assert.NilError(t, err)
	assert.Check(t, cfg.Worktrees == "~/trees" && cfg.SharesWorktrees && cfg.Network.Hostnames.IsOn())
}

func TestAModelStaysWithTheAgentThatItWasWrittenFor(t *testing.T) {
	mine := Command{"my-agent"}
	for name, c := range map[string]struct{ repository, user, want Agent }{
		"only the user's": {user: Agent{Name: "codex", Model: "u", Signal: "S"}, want: Agent{Name: "codex", Model: "u", Signal: "S"}},
		"the same agent": {
			repository: Agent{Model: "r"}, user: Agent{Name: "claude", Model: "u", Version: "1"},
			want: Agent{Name: "claude", Model: "r", Version: "1"},
		},
		"the repository names another": {
			repository: Agent{Name: "codex"}, user: Agent{Model: "u"},
			want: Agent{Name: "codex", Other: &Agent{Name: "claude", Model: "u"}},
		},
		"the user names another": {
			repository: Agent{Version: "2"}, user: Agent{Name: "codex"},
			want: Agent{Name: "codex", Other: &Agent{Name: "claude", Version: "2"}},
		},
		"a name beats the user's command": {
			repository: Agent{Name: "codex"}, user: Agent{Command: mine, Model: "u"}, want: Agent{Name: "codex"},
		},
		"a command beats the user's name": {
			repository: Agent{Command: mine}, user: Agent{Name: "codex"}, want: Agent{Command: mine},
		},
	} {
		assert.Check(t, cmp.DeepEqual(c.repository.withDefaults(c.user), c.want), name)
	}
}
