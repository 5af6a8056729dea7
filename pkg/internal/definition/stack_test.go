package definition

import (
	"fmt"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/fs"
)

func TestStacks(t *testing.T) {
	const whole, override = "services: {a: {image: x}}", "services: {a: {ports: [80]}}"
	for want, files := range map[string]map[string]string{
		"[[compose.yaml compose.override.yaml]]": {"compose.yaml": whole, "compose.override.yaml": override, "compose.prod.yaml": whole},
		"[[docker-compose.local.yml]]":           {"docker-compose.local.yml": whole},
		"[[compose.yaml] [compose.dev.yaml]]":    {"compose.yaml": whole, "compose.dev.yaml": whole},

		"[[compose.yml] [compose.yml compose.dev.yml]]": {"compose.yml": whole, "compose.dev.yml": override},
		"[[a.yaml dev/b.yaml]]":                         {".devcontainer.json": "{\n// \"dockerComposeFile\": \"no.yaml\",\n\"dockerComposeFile\": [\"a.yaml\",\n// \"old.yaml\",\n\"dev/b.yaml\"],\n}"},
	} {
		assert.Check(t, fmt.Sprint(Stacks(fs.NewDir(t, "repo", fs.WithFiles(files)).Path())) == want, want)
	}
	for _, overlay := range []string{
		"{build: {target: dev}}", "{image: x, depends_on: [db]}", "{image: x, depends_on: {db: {}}}", "{image: x, volumes: ['data:/data']}",
		"{image: x, volumes: [{type: volume, source: data, target: /data}]}", "{image: x, networks: [back]}", "{image: x, secrets: [key]}",
	} {
		root := fs.NewDir(t, "repo", fs.WithFile("compose.yaml", whole), fs.WithFile("compose.dev.yaml", "services: {a: "+overlay+"}"))
		assert.Check(t, fmt.Sprint(Stacks(root.Path())[1]) == "[compose.yaml compose.dev.yaml]", overlay)
	}
	root := fs.NewDir(t, "repo", fs.WithFile("compose.yaml", whole), fs.WithDir(".devcontainer", fs.WithFile("devcontainer.json", `{"dockerComposeFile": "../compose.yaml"}`)))
	assert.DeepEqual(t, Stacks(root.Path()), [][]string{{"compose.yaml"}})
}
