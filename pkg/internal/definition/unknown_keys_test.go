package definition

import (
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestKeyOfANewerCompose(t *testing.T) {
	const plain = "services: {app: {image: x}}\n"
	for key, content := range map[string]string{
		"pre_start":       "services: {app: {image: x, pre_start: [{command: migrate}]}}",
		"no_cache_filter": "services: {app: {build: {context: ., no_cache_filter: [deps]}}}",
		"umask":           "services: {app: {image: x, umask: '0022'}}",
		"jobs":            plain + "jobs: {seed: {image: x}}",
		"later":           "services: {app: {image: x, volumes: [{type: volume, target: /a, later: 1}]}}",
	} {
		t.Run(key, func(t *testing.T) {
			load := func(files map[string]string) error {
				_, err := loadFolder(t.Context(), t, folderWith(t, files))
				return err
			}
			for _, files := range []map[string]string{
				{"compose.yaml": content},
				{"compose.yaml": "include: [more.yaml]", "more.yaml": content},
				{"compose.yaml": plain, "compose.override.yaml": content},
			} {
				for _, words := range []string{"'" + key + "'", "Compose 2.40.3", "`x-`", "`compose` in sandbox.yaml"} {
					assert.Check(t, cmp.ErrorContains(load(files), words))
				}
			}

			// Both ways out work.
			assert.NilError(t, load(map[string]string{"compose.yaml": strings.Replace(content, key, "x-"+key, 1)}))
			assert.NilError(t, load(map[string]string{
				"compose.yaml": plain, "compose.override.yaml": content, "sandbox.yaml": "compose: [compose.yaml]",
			}))
		})
	}
}

func TestUnknownKeyInTheUsersTemplate(t *testing.T) {
	_, err := loadFolder(t.Context(), t, folderWith(t, map[string]string{
		"sandbox.yaml": "template: ./own", "own/compose.yaml": "services: {workspace: {image: x, pre_start: []}}",
	}))
	assert.Check(t, cmp.ErrorContains(err, "'pre_start'"))
	assert.Check(t, cmp.ErrorContains(err, "Compose 2.40.3"))
}

func TestComposeVersionIsTheLinkedOne(t *testing.T) {
	module, err := os.ReadFile("../../../go.mod")
	assert.NilError(t, err)
	assert.Check(t, cmp.Regexp(`github.com/docker/compose/v\d+ v`+composeVersion+`\s`, string(module)))
}
