package project

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/fs"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// model loads the definition of a repository that holds files.
func model(t *testing.T, branch string, cfg config.Config, files ...fs.PathOp) *definition.Model {
	t.Helper()
	root := fs.NewDir(t, "repo", files...).Path()
	templates, err := definition.Unpack(t.TempDir())
	assert.NilError(t, err)
	choices := definition.Choices{DevContainer: strings.Join(definition.DevContainers(root), "")}
	m, err := definition.Load(t.Context(), definition.Source{Root: root, Config: cfg, Templates: templates, Choices: choices},
		definition.Identity{ID: "id", Name: "repo-sandbox-id", Branch: branch, Worktree: filepath.Join(root, ".worktrees", branch), NREPLPort: 17001})
	assert.NilError(t, err)
	return m
}

func resolveAndGenerate(t *testing.T, m *definition.Model, placement Placement) (*types.Project, error) {
	t.Helper()
	var err error
	placement.Environment, err = m.ResolveEnvironment()
	assert.NilError(t, err)
	placement.Addresses = NewBook(m, placement)
	return Generate(m, placement)
}

func generate(t *testing.T, m *definition.Model) *types.Project {
	t.Helper()
	out, err := resolveAndGenerate(t, m, Placement{Mode: config.Mount, User: names.User{UID: 501, GID: 20}, Ports: m.WantedPorts(), GitLink: "/gitlink", PortDecoy: "/decoy"})
	assert.NilError(t, err)
	return out
}

func TestClojureRepositoryNeedsNoConfiguration(t *testing.T) {
	out := generate(t, model(t, "topic", config.Config{}, fs.WithFile("deps.edn", "{}")))
	assert.DeepEqual(t, out.ServiceNames(), []string{"localstack", "postgres", "repl", "workspace"})
	for _, service := range out.Services {
		assert.Equal(t, *service.Environment["FEATURE_NAME"], "topic")
		assert.Equal(t, service.Labels[names.LabelID], "id")
		for _, port := range service.Ports {
			assert.Equal(t, port.HostIP, "127.0.0.1")
		}
	}
	repl := out.Services["repl"]
	assert.Equal(t, repl.Ports[0].Published, "17001")
	assert.Equal(t, repl.User, "501:20")
	assert.Equal(t, repl.DependsOn["postgres"].Condition, types.ServiceConditionHealthy)
	assert.Equal(t, *repl.Environment["PGHOST"], "postgres")
}

func TestImagesAreNamedByContent(t *testing.T) {
	t.Setenv("SANDBOX_NODE_IMAGE", "")
	image := func(branch string) string {
		return generate(t, model(t, branch, config.Config{})).Services[names.Workspace].Image
	}
	first := image("a")
	assert.Equal(t, image("b"), first)
	t.Setenv("SANDBOX_NODE_IMAGE", "other")
	assert.Assert(t, image("a") != first)
}

func TestGenerateLeavesTheModelAlone(t *testing.T) {
	m := model(t, "topic", config.Config{Template: "clojure"})
	render := func() string {
		content, err := Render(generate(t, m), "yaml")
		assert.NilError(t, err)
		return string(content)
	}
	first := render()
	assert.Equal(t, render(), first)
}

func TestComposeReadsBackWhatIsRendered(t *testing.T) {
	const branch = "fix/$HOME-${x}-$$"
	t.Setenv("TOKEN", "from-the-host")
	m := model(t, branch, config.Config{Env: config.Env{"TOKEN", "PRICE=$5"}})
	for _, format := range []string{"yaml", "json"} {
		t.Run(format, func(t *testing.T) {
			content, err := Render(generate(t, m), format)
			assert.NilError(t, err)
			assert.Assert(t, !strings.Contains(string(content), os.Getenv("TOKEN")))
			read, err := loader.LoadWithContext(t.Context(), types.ConfigDetails{
				WorkingDir: m.Root, ConfigFiles: []types.ConfigFile{{Filename: "compose.yaml", Content: content}}, Environment: types.Mapping{"HOME": "wrong"},
			})
			assert.NilError(t, err)
			workspace := read.Services[names.Workspace]
			assert.Equal(t, *workspace.Environment["FEATURE_NAME"], branch)
			assert.Equal(t, *workspace.Environment["PRICE"], "$5")
			assert.Check(t, cmp.Contains(workspace.Environment, "TOKEN"))
			assert.Equal(t, workspace.Volumes[0].Source, m.Worktree)
		})
	}
}

func TestBindsOfTheRepository(t *testing.T) {
	for name, c := range map[string]struct {
		bind     string
		mode     config.Mode
		subpaths bool
		want     []string
		refusal  string
	}{
		"mount, whole": {bind: "..:/app", mode: config.Mount, want: []string{
			"WORKTREE /app rw", "/gitlink /app/.git ro", "sandbox-git /sandbox/git ro", "/objects /sandbox/objects/0 ro",
		}},
		"mount, folder":            {bind: "../src:/app:ro", mode: config.Mount, want: []string{"WORKTREE/src /app ro"}},
		"copy, whole":              {bind: "${WORKTREE_PATH}:/app", mode: config.Copy, want: []string{"sandbox-code /app rw"}},
		"copy, folder":             {bind: "../src:/app:ro", mode: config.Copy, subpaths: true, want: []string{"sandbox-code/src /app ro"}},
		"copy, folder, old engine": {bind: "../src:/app", mode: config.Copy, refusal: `service "web": it binds "src", and copy mode needs Docker Engine 26`},
	} {
		t.Run(name, func(t *testing.T) {
			compose := fmt.Sprintf("services: {workspace: {image: dev}, web: {image: dev, volumes: [%q]}}", c.bind)
			m := model(t, "topic", config.Config{Template: "./own"}, fs.WithDir("own", fs.WithFile("compose.yaml", compose)))
			out, err := resolveAndGenerate(t, m, Placement{Mode: c.mode, Subpaths: c.subpaths, GitLink: "/gitlink", ObjectDirs: []string{"/objects"}})
			if c.refusal != "" {
				assert.ErrorContains(t, err, c.refusal)
				return
			}
			assert.NilError(t, err)
			var got []string
			for _, volume := range out.Services["web"].Volumes {
				source := strings.Replace(volume.Source, m.Worktree, "WORKTREE", 1)
				if volume.Volume != nil {
					source = filepath.Join(source, volume.Volume.Subpath)
				}
				got = append(got, source+" "+volume.Target+map[bool]string{true: " ro", false: " rw"}[volume.ReadOnly])
			}
			assert.DeepEqual(t, got, c.want)
			assert.Assert(t, UsesCode(out.Services["web"], m.Worktree))
		})
	}
}

func TestOnlyServicesThatBindTheHostLoseTheirLabels(t *testing.T) {
	out, err := resolveAndGenerate(t, model(t, "topic", config.Config{Addons: &config.List{"postgres"}}), Placement{Mode: config.Mount, DisableSELinux: true, GitLink: "/gitlink"})
	assert.NilError(t, err)
	assert.Assert(t, cmp.Contains(out.Services[names.Workspace].SecurityOpt, "label=disable"))
	assert.Assert(t, cmp.Len(out.Services["postgres"].SecurityOpt, 0))
}

func TestGenerateUsesEnvFilesAsTheyWereResolved(t *testing.T) {
	m := model(t, "topic", config.Config{}, fs.WithFiles(map[string]string{
		"compose.yaml": "services: {web: {image: web, ports: ['3000:80'], env_file: web.env}}",
		"web.env":      "ENVIRON_NAME=mine\nURL=http://localhost:3000/a\n",
	}))
	placement := Placement{Mode: config.Copy, Ports: m.WantedPorts()}
	_, err := Generate(m, placement)
	assert.ErrorContains(t, err, "has not been resolved")

	placement.Environment, err = m.ResolveEnvironment()
	assert.NilError(t, err)
	placement.Addresses = NewBook(m, placement)
	assert.NilError(t, os.Remove(filepath.Join(m.Root, "web.env")))
	out, err := Generate(m, placement)
	assert.NilError(t, err)
	environment := out.Services["web"].Environment
	assert.Equal(t, *environment["URL"], fmt.Sprintf("http://localhost:%d/a", placement.Ports[0].Published))
	assert.Assert(t, environment["ENVIRON_NAME"] == nil, "our default must not override the env file")
}

func TestASubmodulesGitFileIsCoveredWhereTheWorktreeShows(t *testing.T) {
	compose := "services: {web: {image: web, volumes: ['.:/app', '/app/vendor']}, part: {image: web, volumes: ['./lib:/lib']}}"
	m := model(t, "topic", config.Config{Compose: &config.List{"compose.yaml"}}, fs.WithFile("compose.yaml", compose))
	links := []ModuleLink{{Folder: "lib", File: "/link"}, {Folder: "vendor/other", File: "/link"}}
	out, err := resolveAndGenerate(t, m, Placement{Mode: config.Mount, GitLink: "/gitlink", ModuleLinks: links})
	assert.NilError(t, err)
	assert.DeepEqual(t, GitCovers(out, "/link"), map[string][]string{
		"workspace": {"/workspace/lib/.git", "/workspace/vendor/other/.git"}, "web": {"/app/lib/.git"},
	})
}
