package project

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/fs"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

func devContainer(t *testing.T, cfg config.Config, content string, more ...fs.PathOp) (*definition.Model, *types.Project) {
	t.Helper()
	m := model(t, "topic", cfg, append(more, fs.WithDir(".devcontainer", fs.WithFile("devcontainer.json", content)))...)
	return m, generate(t, m)
}

func TestADevContainerOfADockerfile(t *testing.T) {
	t.Setenv("FLAVOUR", "mild")
	m, out := devContainer(t, config.Config{Env: config.Env{"B=ours"}}, `{
		"build": {"dockerfile": "Dockerfile", "context": "..", "target": "dev", "args": {"N": 1}},
		"workspaceMount": "source=${localWorkspaceFolder},target=/code,type=bind", "workspaceFolder": "/code/api",
		"containerEnv": {"A": "${localEnv:FLAVOUR}-${localEnv:UNSET:plain}", "B": "theirs"},
		"remoteEnv": {"C": "${containerEnv:A} in ${containerWorkspaceFolder}", "URL": "http://localhost:3000", "D": null},
		"mounts": [{"source": "${devcontainerId}-modules", "target": "/code/node_modules", "type": "volume"}],
		"runArgs": ["--shm-size=1g", "--gpus", "all", "-e", "E=e"], "appPort": ["3000:3000"]}`)

	workspace := out.Services[names.Workspace]
	assert.Equal(t, fmt.Sprint(workspace.Build.Context, " ", workspace.Build.Dockerfile, " ", workspace.Build.Target, " ", *workspace.Build.Args["N"]),
		m.Worktree+" "+filepath.Join(m.Worktree, ".devcontainer", "Dockerfile")+" dev 1")
	assert.Equal(t, workspace.WorkingDir, "/code/api")
	assert.DeepEqual(t, mountsOf(m, workspace), []string{"WORKTREE:/code", "WORKTREE:/workspace"})
	assert.Check(t, hasMountAt(&workspace, "/code/node_modules") && hasMountAt(&workspace, "/workspace/node_modules"))
	for name, want := range map[string]string{
		"A": "mild-plain", "B": "ours", "C": "mild-plain in /code/api", "D": "", "E": "e", "URL": "http://localhost:" + workspace.Ports[0].Published,
	} {
		assert.Check(t, cmp.Equal(workspace.Environment.ToMapping()[name], want))
	}
	assert.Equal(t, int(workspace.ShmSize), 1<<30)
	assert.Check(t, cmp.Contains(strings.Join(m.Notices, ""), "runArgs --gpus"))
}

func TestADevContainerReachesTheHostOnlyWhenShared(t *testing.T) {
	const content = `{"image": "dev", "capAdd": ["SYS_PTRACE"], "runArgs": ["--privileged", "--network=host", "-v", "/home/ada/.ssh:/ssh:ro"],
		"mounts": ["source=/var/run/docker.sock,target=/var/run/docker.sock,type=bind"]}`
	for _, share := range []config.List{nil, {names.Workspace}} {
		m, out := devContainer(t, config.Config{Share: share}, content)
		workspace, shared := out.Services[names.Workspace], share != nil
		for way, has := range map[string]bool{
			"privileged": workspace.Privileged, "SYS_PTRACE": len(workspace.CapAdd) > 0, "network_mode": workspace.NetworkMode == "host",
			".ssh": hasMountAt(&workspace, "/ssh"), "docker.sock": hasMountAt(&workspace, "/var/run/docker.sock"),
		} {
			assert.Check(t, has == shared, way)
			assert.Check(t, strings.Contains(strings.Join(m.Notices, ""), way) != shared, way)
		}
	}
}

func TestADevContainerOfAComposeService(t *testing.T) {
	m, out := devContainer(t, config.Config{}, `{"dockerComposeFile": "../compose.yaml", "service": "app", "runServices": ["mail"],
		"workspaceFolder": "/workspaces/shop", "forwardPorts": [3000, "mail:8025"]}`, fs.WithFile("compose.yaml", `services:
  app: {image: dev, command: sleep infinity, network_mode: "service:db", volumes: ["..:/workspaces", "/var/run/docker.sock:/var/run/docker.sock"]}
  db: {image: db, hostname: postgres, ports: ["5432:5432"]}
  mail: {image: mail}
  console: {image: console}`))

	assert.Check(t, cmp.Len(m.HostAccess(), 0))
	workspace := out.Services[names.Workspace]
	assert.DeepEqual(t, mountsOf(m, workspace), []string{"WORKTREE:/workspaces/shop", "WORKTREE:/workspace"})
	assert.Equal(t, workspace.WorkingDir, "/workspaces/shop")
	assert.DeepEqual(t, workspace.Networks["default"].Aliases, []string{"app", "db", "postgres"})
	assert.Equal(t, out.Services["db"].NetworkMode, "service:workspace")
	assert.Equal(t, fmt.Sprint(len(workspace.Ports), out.Services["mail"].Ports[0].Target, out.DisabledServiceNames()), "2 8025 [console]")
}

func TestWhenADevContainerDoesNotGiveTheImage(t *testing.T) {
	for name, c := range map[string]struct {
		cfg             config.Config
		content, notice string
	}{
		"sandbox.yaml decides": {cfg: config.Config{Template: "ruby"}, content: `{"image": "dev"}`, notice: "sets `template`"},
		"a mistake":            {content: "{\n\"image\": \"dev\" \"name\": \"a\"}", notice: "does not define the workspace: line 2"},
		"a wrong type":         {content: `{"image": ["dev"]}`, notice: "Image cannot be of the type array"},
		"nothing to run":       {content: `{}`, notice: "it has no image"},
		"a feature is the toolchain": {
			content: `{"image": "mcr.microsoft.com/devcontainers/base:ubuntu", "features": {"ghcr.io/devcontainers/features/ruby:1": {}}}`,
			notice:  "the template ruby takes the place",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m, out := devContainer(t, c.cfg, c.content, fs.WithFile("Gemfile", ""))
			assert.Check(t, cmp.Contains(*out.Services[names.Workspace].Build.Args["IMAGE"], "ruby"))
			assert.Check(t, cmp.Contains(strings.Join(m.Notices, ""), c.notice))
		})
	}
}
