package definition

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/fs"
)

func loadFiles(t *testing.T, files map[string]string) *Model {
	t.Helper()
	m, err := loadFolder(t.Context(), t, fs.NewDir(t, "repo", fs.WithFiles(files)).Path())
	assert.NilError(t, err)
	return m
}

func TestWhichServicesReachTheHostOrPassTheGateway(t *testing.T) {
	services := map[string]struct {
		settings string
		reaches  string
		bypasses string // if that is not the same
	}{
		"plain":        {settings: "volumes: ['own:/data', '.:/app', './src:/src']"},
		"reader":       {settings: "volumes: ['/srv/data:/data:ro']"},
		"offline":      {settings: "network_mode: none"},
		"named":        {settings: "container_name: ours"},
		"beside-ours":  {settings: "network_mode: 'container:ours'"},
		"privileged":   {settings: "privileged: true", reaches: "privileged"},
		"host-network": {settings: "network_mode: host", reaches: "network_mode: host"},
		"beside-other": {settings: "pid: 'container:theirs'", reaches: "pid: container:theirs"},
		"admin":        {settings: "cap_add: [cap_sys_admin]", reaches: "cap_add: cap_sys_admin"},
		"socket":       {settings: "volumes: ['/srv/app.sock:/app.sock:ro']", reaches: "the host's sockets at /srv/app.sock"},
		"writer":       {settings: "volumes: ['/srv/data:/data']", reaches: "a writable bind of /srv/data"},
		"volume":       {settings: "volumes: ['outside:/data']", reaches: "the external volume theirs"},
		"network":      {settings: "networks: [outside]", reaches: "the external network theirs"},
		"builder":      {settings: "build: {context: ., network: host}", reaches: "a build with ssh or the host's rights"},
		"listed":       {bypasses: "its entry under `share`"},
		"bridged":      {settings: "network_mode: bridge", bypasses: "network_mode: bridge"},
		"router":       {settings: "cap_add: [NET_ADMIN]", bypasses: "cap_add: NET_ADMIN"},
	}
	var compose strings.Builder
	compose.WriteString("volumes: {own: {}, outside: {external: true, name: theirs}}\n")
	compose.WriteString("networks: {outside: {external: true, name: theirs}}\nservices:\n")
	for name, c := range services {
		compose.WriteString("  " + name + ": {image: app, " + c.settings + "}\n")
	}
	m := loadFiles(t, map[string]string{"compose.yaml": compose.String(), "sandbox.yaml": "share: listed"})

	access, err := m.HostAccess(), m.CheckContainable()
	assert.ErrorContains(t, err, "List it under `exclude`")
	for name, c := range services {
		assert.Check(t, cmp.Equal(strings.Join(access[name], ", "), c.reaches), name)
		_, rest, _ := strings.Cut(err.Error(), `"`+name+`" cannot be contained, because of `)
		cause, _, _ := strings.Cut(rest, "\n")
		assert.Check(t, cmp.Equal(cause, c.reaches+c.bypasses), name)
	}
}

func TestAnExcludedServiceIsNeitherAwaitedNorRefused(t *testing.T) {
	m := loadFiles(t, map[string]string{
		"sandbox.yaml": "exclude: [keeper]",
		"compose.yaml": `
services:
  app: {image: app, depends_on: [keeper]}
  keeper: {image: app, privileged: true, volumes: ["kept:/kept"]}
volumes: {kept: {external: true}}`,
	})
	assert.DeepEqual(t, m.Project.ServiceNames(), []string{"app", "workspace"})
	assert.Check(t, cmp.Len(m.Project.Services["app"].DependsOn, 0))
	assert.Check(t, cmp.Len(m.Project.Volumes, 0))
	assert.Check(t, cmp.Len(m.HostAccess(), 0))
	assert.NilError(t, m.CheckContainable())
}
