//go:build long

package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestTwoPythonBranchesShareOnlyTheCache(t *testing.T) {
	t.Parallel()
	name := uniqueName()
	r := newProject(t, map[string]string{
		".gitignore":       ".venv/\n",
		"requirements.txt": "",
		"sandbox.yaml":     "hooks: {postSyncIn: python -m venv --without-pip .venv}\n",
		"app.py":           "import sys; print(sys.prefix)",
	})
	r.start("a")
	r.start("b")

	assert.Equal(t, r.sh("a", "bash -lc 'python -c \"import app\"'"), "/workspace/.venv")
	cache := r.sh("a", "pip cache dir")
	r.sh("a", "mkdir -p "+cache+"; touch .venv/only-a "+cache+"/"+name)
	r.assertOutOfWorktree("a", ".venv")
	assert.Equal(t, r.sh("b", "rm "+cache+"/"+name+"; test ! -e .venv/only-a; git branch --show-current"), "b")
}

func TestTwoGoBranchesShareOnlyTheCache(t *testing.T) {
	t.Parallel()
	name := uniqueName()
	r := newProject(t, map[string]string{
		"go.mod":  "module app\n\ngo 1.24\n",
		"main.go": `package main; func main() { println("` + name + `") }`,
	})
	r.start("a")
	r.start("b")

	assert.Equal(t, r.sh("a", "bash -lc 'go install && app' 2>&1"), name)
	assert.Equal(t, r.worktree("a").git("status", "--porcelain"), "")
	marker := `"$(go env GOMODCACHE)/` + name + `"`
	r.sh("a", "mkdir -p "+marker)
	// -v names each package that has to be compiled.
	assert.Equal(t, r.sh("b", "rmdir "+marker+"; command -v app || go build -v runtime 2>&1"), "")
}

func TestTemplatesRunTheirLanguagesTests(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		files                map[string]string
		script, want, folder string
	}{
		"gradle": {
			files:  map[string]string{"build.gradle": "plugins { id 'java' }", "src/main/java/A.java": "class A {}", ".gitignore": "build/\n.gradle/\n"},
			script: "touch build/stale; gradle --no-daemon --offline clean jar; test ! -e build/stale; ls build/libs", want: ".jar", folder: "build",
		},
		"rust": {
			files: map[string]string{
				"Cargo.toml": "[package]\nname = 'sum'\nversion = '0.1.0'\n", "src/lib.rs": "#[test] fn sum() { assert_eq!(2, 1 + 1) }",
				".gitignore": "target/\nCargo.lock\n",
			},
			script: "cargo test --offline --lib", want: "1 passed", folder: "target",
		},
		"php": {
			files:  map[string]string{"composer.json": "{}", "package.json": "{}", ".gitignore": "vendor/\nnode_modules/\n"},
			script: "touch vendor/a; command -v composer; php -r 'echo 1 + 1;'; node -p 3", want: "23", folder: "vendor",
		},
		"elixir": {
			files: map[string]string{
				"mix.exs":              "defmodule Sum.MixProject do\n use Mix.Project\n def project, do: [app: :sum, version: \"0.1.0\"]\nend\n",
				"test/test_helper.exs": "ExUnit.start()", ".gitignore": "_build/\ndeps/\n",
				"test/sum_test.exs": "defmodule SumTest do\n use ExUnit.Case\n test \"sum\", do: assert 1 + 1 == 2\nend\n",
			},
			script: "mix test", want: "1 test, 0 failures", folder: "_build",
		},
		"python with node": {
			files:  map[string]string{"requirements.txt": "", "ui/package.json": "{}", ".gitignore": "node_modules/\n.venv/\n"},
			script: "touch ui/node_modules/a; python -c 'print(2, end=\"\")'; node -p 3", want: "23", folder: "ui/node_modules",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newProject(t, c.files)
			r.start("topic")
			assertContains(t, r.sh("topic", c.script), c.want)
			r.assertOutOfWorktree("topic", c.folder)
		})
	}
}

func TestADevContainerOfADockerfileWithTheRealAgent(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelKeys().with("BASE=" + nodeImage())
	r.commitFiles(map[string]string{
		".devcontainer/Dockerfile": devDockerfile,
		".devcontainer/devcontainer.json": `{"build": {"dockerfile": "Dockerfile", "args": {"BASE": "${localEnv:BASE}"}}, "remoteUser": "dev",
			"features": {"ghcr.io/devcontainers/features/node:1": {}}, "postCreateCommand": "cp /bin/echo /usr/local/bin/say"}`,
	})
	r.start("topic", "--mode", "copy")
	r.model("topic", shellStep(`command -v run-tests && git commit --allow-empty -qm "$(say In $PWD)"`), completeStep())

	r.runAgent("topic", 0, "complete", "--timeout", "4m")
	assert.Equal(t, r.lastSubject("topic"), "In /workspaces/app")
}
