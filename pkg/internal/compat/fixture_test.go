package compat

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"

	"github.com/docker-sandbox/docker-sandbox/pkg/cli"
)

// A release's folder holds, beside its lists:
//
//	release.json        a manifest
//	REPO/history        a repository, as `git fast-export` prints it
//	REPO/sandbox/       its .git/sandbox
//	registry.json       the user's registry
//	output/NAME         what one of the manifest's commands printed
type manifest struct {
	// APIVersion and Cores are the engine's, and shape the generated project.
	APIVersion string
	Cores      int
	// Images are the variables that named the images of the started sandboxes.
	Images   []string
	Commands []recordedCommand
}

type recordedCommand struct {
	Name string
	Repo string
	Args []string
	// Config takes the place of sandbox.yaml. The command then gets the templates' own images.
	Config   string `json:",omitempty"`
	ExitCode int    `json:",omitempty"`
}

// asPlugin is a variable that makes the test binary act as today's plugin.
const asPlugin = "COMPAT_AS_PLUGIN"

func TestMain(m *testing.M) {
	if os.Getenv(asPlugin) != "" {
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

// machine is all in the stored files and the output that depends on where they were made.
type machine struct {
	home      string
	engine    string
	templates string // a folder named after a digest of all templates, so it changes with any of them
}

var neutral = machine{
	home:      "/home/ada",
	engine:    "unix:///home/ada/engine.sock",
	templates: "/home/ada/state/cache/templates/000000000000",
}

// replacements returns pairs of a text of this machine and the same text of another.
func (m machine) replacements(to machine) []string {
	return []string{m.templates, to.templates, m.engine, to.engine, m.home, to.home}
}

// storedState is what these tests need of a state.json. It is not today's type, which may change.
type storedState struct {
	Branch, Project, Worktree string
	Applied, Approved         string
	Services                  []string
	Ports                     []struct{ Published int }
	Subnets                   map[string]string
}

// states returns the sandboxes among a fixture's files, by their folder.
func states(t *testing.T, files map[string]string) map[string]storedState {
	t.Helper()
	all := map[string]storedState{}
	for name, content := range files {
		if path.Base(name) == "state.json" {
			var file struct{ Data storedState }
			assert.NilError(t, json.Unmarshal([]byte(content), &file))
			all[path.Dir(name)] = file.Data
		}
	}
	return all
}

// move returns a fixture's files as the release would have written them on another machine.
// replacements are pairs of an old and a new text.
//
// The digests `applied` and `approved` cover paths, so they are made again here, by the release's recipe.
// That the recipe is the release's is checked first, against the digests that are stored.
func move(t *testing.T, files map[string]string, replacements []string) map[string]string {
	t.Helper()
	rewrite := strings.NewReplacer(replacements...).Replace
	var digests []string
	for dir, state := range states(t, files) {
		project := files[dir+"/compose.yaml"]
		assert.Equal(t, digest(project), state.Applied, "in %s", dir)
		digests = append(digests, state.Applied, digest(rewrite(project)))
		if state.Approved == "" {
			continue
		}
		snapshot := dir + "/definition/" + state.Approved[:12]
		var before, after []string
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if original, found := strings.CutPrefix(name, snapshot); found {
				before = append(before, original, digest(files[name]))
				after = append(after, rewrite(original), digest(files[name]))
			}
		}
		assert.Equal(t, digest(before...), state.Approved, "in %s", dir)
		digests = append(digests, state.Approved, digest(after...), state.Approved[:12], digest(after...)[:12])
	}
	redigest := strings.NewReplacer(digests...)
	moved := map[string]string{}
	for name, content := range files {
		moved[redigest.Replace(rewrite(name))] = redigest.Replace(rewrite(content))
	}
	return moved
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// user runs git and a plugin, with a home folder of its own.
type user struct {
	machine machine
	t       *testing.T
	plugin  string
	env     []string
}

func newUser(t *testing.T, plugin, engine string) user {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	assert.NilError(t, err)
	u := user{machine: machine{home: home, engine: engine}, t: t, plugin: plugin, env: []string{
		asPlugin + "=1",
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + home,
		"DOCKER_HOST=" + engine,
		"DOCKER_SANDBOX_HOME=" + filepath.Join(home, "state"),
		"GIT_CONFIG_NOSYSTEM=1",
	}}
	u.write(".gitconfig", "[user]\nname = Ada Tester\nemail = ada@example.com\n[init]\ndefaultBranch = main\n")
	u.write("outside/file", "")

	// Any command that loads a definition unpacks the templates.
	u.git(".", "init", "empty")
	u.must("empty", "config", "topic")
	unpacked, err := filepath.Glob(u.path("state/cache/templates/*"))
	assert.NilError(t, err)
	u.machine.templates = unpacked[0]
	return u
}

func (u user) with(variables ...string) user {
	u.env = slices.Concat(u.env, variables)
	return u
}

func (u user) path(name string) string {
	return filepath.Join(u.machine.home, filepath.FromSlash(name))
}

func (u user) write(name, content string) { writeFile(u.t, u.path(name), content) }

func (u user) read(name string) string {
	u.t.Helper()
	content, err := os.ReadFile(u.path(name))
	assert.NilError(u.t, err)
	return string(content)
}

func writeFile(t *testing.T, file, content string) {
	t.Helper()
	assert.NilError(t, os.MkdirAll(filepath.Dir(file), 0o755))
	assert.NilError(t, os.WriteFile(file, []byte(content), 0o644))
}

func (u user) command(dir string, args ...string) icmd.Cmd {
	return icmd.Cmd{Command: args, Dir: u.path(dir), Env: u.env}
}

func (u user) git(dir string, args ...string) string {
	u.t.Helper()
	return icmd.RunCmd(u.command(dir, append([]string{"git"}, args...)...)).Assert(u.t, icmd.Success).Stdout()
}

// sandbox runs a command of the plugin that may fail.
func (u user) sandbox(repo string, args ...string) *icmd.Result {
	return icmd.RunCmd(u.command(repo, append([]string{u.plugin}, args...)...))
}

func (u user) must(repo string, args ...string) string {
	u.t.Helper()
	return u.sandbox(repo, args...).Assert(u.t, icmd.Success).Stdout()
}

// output runs one of a manifest's commands, and returns its output or, if it is to fail, its message.
func (u user) output(c recordedCommand, images []string) string {
	u.t.Helper()
	if c.Config == "" {
		u = u.with(images...)
	} else {
		file := c.Repo + "/sandbox.yaml"
		defer u.write(file, u.read(file))
		u.write(file, c.Config)
	}
	result := u.sandbox(c.Repo, c.Args...).Assert(u.t, icmd.Expected{ExitCode: c.ExitCode})
	if c.ExitCode != 0 {
		return result.Stderr()
	}
	return result.Stdout()
}

// placeOf returns where in the home folder a fixture's stored file belongs, or "" for its other files.
func placeOf(name string) string {
	if name == "registry.json" {
		return "state/" + name
	}
	if repo, rest, _ := strings.Cut(name, "/"); strings.HasPrefix(rest, "sandbox/") {
		return repo + "/.git/" + rest
	}
	return ""
}
