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

func TestAddressesInEachPartOfAService(t *testing.T) {
	out := adopt(t, `
services:
  api:
    image: api
    ports: ["3917:80", "80:80"]
    command: [serve, "--origin=http://localhost"]
    environment: {APP_URL: "localhost:3917", DB: "postgres://host.docker.internal/shop", KEPT: "localhost:3917"}
    healthcheck: {test: [CMD, curl, "localhost:80"], interval: 1s}
  db: {image: db, ports: ["5432:5432"], environment: {OTHER: "http://localhost:3917"}}`,
		"network: {keep: KEPT}\nworkspace: {ports: 3000}\nenv: ['URL=http://localhost:3000', 'N=${SANDBOX_PORT_API_80}']")

	api, workspace := out.Services["api"], out.Services[names.Workspace]
	port, appPort := api.Ports[0].Published, workspace.Ports[0].Published
	assert.DeepEqual(t, []string(api.Command), []string{"serve", "--origin=http://localhost:" + port})
	variables := api.Environment.ToMapping()
	assert.Equal(t, fmt.Sprint(variables["APP_URL"], " ", variables["DB"], " ", variables["KEPT"]),
		"localhost:"+port+" postgres://db/shop localhost:3917")
	assert.Equal(t, api.HealthCheck.Test[2], "localhost:80")
	variables = workspace.Environment.ToMapping()
	assert.Equal(t, fmt.Sprint(variables["URL"], " ", variables["N"], " ", variables["SANDBOX_PORT_WORKSPACE_3000"]),
		"http://localhost:"+appPort+" "+port+" "+appPort)

	// Only a service that is given its own address needs a forwarder.
	assert.DeepEqual(t, Forwarders(out), []string{"api-localhost", "workspace-localhost"})
	assert.DeepEqual(t, []string(out.Services["api-localhost"].Entrypoint[3:]), []string{"127.0.0.1," + port + ",localhost,80"})
}

func TestAServiceThatReadsOurCopyOfAnEnvFile(t *testing.T) {
	m := model(t, "topic", config.Config{}, fs.WithFile("compose.yaml", `services:
  api: {image: api, ports: ["8000:8000"], volumes: [".:/app"], environment: {DB_HOST: db}}
  db: {image: db, ports: ["5432:5432"]}`))
	included := map[string][]byte{".env": []byte("DB_HOST=localhost\nDB_PORT=5432\nSELF=http://localhost:8000\n")}
	out, err := resolveAndGenerate(t, m, Placement{Mode: config.Mount, Ports: m.WantedPorts(), Included: included})
	assert.NilError(t, err)
	assert.Equal(t, *out.Services["api"].Environment["DB_PORT"], "5432")
	assert.Check(t, cmp.Contains(Forwarders(out), "api-localhost"))
}

func TestWhatCannotBeRedirectedIsFound(t *testing.T) {
	m := model(t, "topic", config.Config{Exclude: config.List{"search"}}, fs.WithFile("compose.yaml", `services:
  api: {image: api, environment: {SEARCH: "http://localhost:9200", ELSE: "localhost:1"}}
  search: {image: search, ports: ["9200:9200"]}`))
	placement := Placement{Mode: config.Mount, Ports: m.WantedPorts()}
	out, err := resolveAndGenerate(t, m, placement)
	assert.NilError(t, err)
	assert.DeepEqual(t, Unredirected(m, placement, out), map[string][]int{"api SEARCH": {9200}})
}

func mountsOf(m *definition.Model, service types.ServiceConfig) (mounts []string) {
	for _, mount := range service.Volumes {
		if mount.Type == types.VolumeTypeBind && !strings.HasSuffix(mount.Target, ".git") {
			mounts = append(mounts, strings.NewReplacer(m.Worktree, "WORKTREE", filepath.Dir(m.Root), "PARENT").Replace(mount.Source+":"+mount.Target))
		}
	}
	return mounts
}

func TestPathsThatWouldLeadToTheMainCheckout(t *testing.T) {
	m := model(t, "topic", config.Config{}, fs.WithFile("compose.yaml", `services:
  pwd: {image: app, volumes: ["${PWD}:${PWD}"], environment: {WHERE: "${PWD}/src"}}
  parent: {image: app, volumes: ["..:/src"]}
  git: {image: app, volumes: ["./.git:/app/.git:ro"], environment: {GIT_CONFIG_COUNT: "1"}}`))
	out := generate(t, m)
	assert.DeepEqual(t, mountsOf(m, out.Services["pwd"]), []string{"WORKTREE:WORKTREE"})
	assert.Equal(t, *out.Services["pwd"].Environment["WHERE"], m.Worktree+"/src")
	assert.DeepEqual(t, mountsOf(m, out.Services["parent"]), []string{"PARENT:/src", "WORKTREE:/src/" + filepath.Base(m.Root)})
	assert.Equal(t, out.Services["git"].Volumes[0].Source, names.GitVolume)
	assert.Equal(t, *out.Services["git"].Environment["GIT_CONFIG_KEY_1"], "safe.directory")
}
