package config

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	templates "github.com/docker-sandbox/docker-sandbox/compose-templates"
)

const (
	schemaFile     = "../../../docs/sandbox.schema.json"
	userSchemaFile = "../../../docs/config.schema.json"
)

type schemaNode struct {
	Description             string
	Ref                     string `json:"$ref"`
	Properties, Definitions map[string]schemaNode
	Enum, Examples          []string
}

func readSchema(t *testing.T, file string) (schema schemaNode) {
	t.Helper()
	content, err := os.ReadFile(file)
	assert.NilError(t, err)
	assert.NilError(t, json.Unmarshal(content, &schema))
	return schema
}

func TestSchemaDescribesEveryKey(t *testing.T) {
	var compare func(name string, node schemaNode, shape reflect.Type)
	compare = func(name string, node schemaNode, shape reflect.Type) {
		if strings.HasPrefix(node.Ref, "sandbox.schema.json#/properties/") {
			return // the other schema describes it
		}
		if shape.Kind() == reflect.Pointer {
			shape = shape.Elem()
		}
		fields := fieldsOf(shape)
		assert.Check(t, node.Description != "", "%s has no description in its schema", name)
		assert.Check(t, cmp.DeepEqual(slices.Sorted(maps.Keys(node.Properties)), slices.Sorted(maps.Keys(fields))),
			"the keys of %s differ in its schema", name)
		for key, field := range fields {
			compare(name+"."+key, node.Properties[key], field)
		}
	}
	compare("Config", readSchema(t, schemaFile), reflect.TypeFor[Config]())
	compare("User", readSchema(t, userSchemaFile), reflect.TypeFor[User]())
}

func TestSchemaOffersTheBuiltInNames(t *testing.T) {
	schema := readSchema(t, schemaFile)
	for pattern, names := range map[string][]string{
		"*/compose.yaml": schema.Properties["template"].Examples,
		"addons/*.yaml":  schema.Definitions["addon"].Enum,
	} {
		var offered []string
		for _, name := range slices.Sorted(slices.Values(names)) {
			offered = append(offered, strings.Replace(pattern, "*", name, 1))
		}
		files, err := fs.Glob(templates.FS, pattern)
		assert.NilError(t, err)
		assert.Check(t, cmp.DeepEqual(offered, files), "in %s", path.Base(schemaFile))
	}
}

const everyKey = `
template: ./sandbox
addons: [postgres, redis]
compose: [compose.yaml]
exclude: [search]
share: [proxy]
variables: {REPL_ALIASES: ":dev", WORKERS: 2, DEBUG: true}
base: main
worktrees: ../app.worktrees
workspace: {mode: copy, image: dev, packages: [jq, g++], setup: make tools}
env: [NPM_TOKEN, DEBUG=1]
hooks: {postSyncIn: npm ci, postCreate: make seed}
agent: {name: codex, version: 1.2, model: small, command: [my-agent, --turns, 3], signal: DONE}
forge: {type: gitea, url: "https://git.example.com", repo: owner/name, bots: [review-bot]}
check: {layout: skills, watch: ["src/**"], prefix: app, variable: QUIET, closestE2E: make e2e}
network: {hostnames: true, keep: APP_URL, subnets: 10.200.0.0/16, allow: [example.com, "*.example.org:8443", 10.1.0.0/16]}
limits: {cpus: 1.5, memory: 4g, pids: 1000}
`

func TestSchemaAgreesWithLoad(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	assert.NilError(t, err)
	for name, c := range map[string]struct {
		text  string
		valid bool
	}{
		"every key":           {everyKey, true},
		"empty":               {"", true},
		"keys without values": {"addons:\nenv:\nshare:\nvariables:\nhooks:\nworkspace: {mode: }\nnetwork: {subnets: }", true},
		"single values":       {"addons: redis\ncompose: a.yaml\nenv: A=1\nagent: {command: my-agent --fast}", true},
		"unknown key":         {"templte: go", false},
		"unknown nested key":  {"workspace: {imag: dev}", false},
		"unknown mode":        {"workspace: {mode: bind}", false},
		"unknown layout":      {"check: {layout: flat}", false},
		"list for a value":    {"base: [a]", false},
		"map for a list":      {"exclude: {a: b}", false},
		"list in a list":      {"share: [[a]]", false},
		"list for a map":      {"variables: [A=1]", false},
		"bad variable":        {"env: [A B=1]", false},
		"word for a switch":   {"network: {hostnames: mine}", false},
		"range too small":     {"network: {subnets: 10.0.0.0/27}", false},
		"address for a range": {"network: {subnets: 10.0.0.0}", false},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := load(t, map[string]string{FileName: c.text})
			assert.Equal(t, err == nil, c.valid, "Load: %v", err)
			var document any
			assert.NilError(t, yaml.Unmarshal([]byte(c.text), &document))
			err = schema.Validate(document)
			assert.Equal(t, err == nil, c.valid, "schema: %v", err)
		})
	}
}

func TestUserSchemaAgreesWithLoadUser(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(userSchemaFile)
	assert.NilError(t, err)
	for text, valid := range map[string]bool{
		"": true,
		"agent: {name: codex}\nenv: [A=1]\nlimits: {cpus: 2}\nworktrees: ~/trees\nnetwork: {hostnames: true}": true,
		"workspace: {packages: jq}\nnotify: [tell, me]\ncertificates: ~/ca.pem\nbring: false":                 true,
		"bring: {agent: true, mcp: [github], hooks: false, files: [~/.inputrc]}":                              true,
		"bring: {skills: true}":      false,
		"bring: [agent]":             false,
		"template: go":               false,
		"workspace: {setup: make}":   false,
		"workspace: {packages: a b}": false,
		"limits: {cpu: 2}":           false,
	} {
		setUserFile(t, text)
		_, err := LoadUser()
		assert.Check(t, (err == nil) == valid, "LoadUser of %q: %v", text, err)
		var document any
		assert.NilError(t, yaml.Unmarshal([]byte(text), &document))
		err = schema.Validate(document)
		assert.Check(t, (err == nil) == valid, "schema of %q: %v", text, err)
	}
}
