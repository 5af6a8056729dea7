package toolchain

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// checkout makes files from words: a name, or NAME=CONTENT.
func checkout(files ...string) (code fstest.MapFS, tracked []string) {
	code = fstest.MapFS{}
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		code[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return code, slices.Sorted(maps.Keys(code))
}

func inspect(files ...string) Needs {
	code, tracked := checkout(files...)
	return Inspect(Detect(code, ""), code, "", tracked)
}

func TestDetect(t *testing.T) {
	// Each has today's template, and the first release's.
	for files, want := range map[string]string{
		"README.md":                           "minimal minimal",
		"web/package.json":                    "minimal minimal",
		"go.mod/notes":                        "minimal minimal",
		"package.json":                        "node node",
		"Pipfile":                             "python python",
		"go.work requirements.txt":            "go go",
		"package.json deps.edn":               "clojure clojure",
		"package.json Gemfile":                "ruby node",
		"pom.xml":                             "java minimal",
		"settings.gradle.kts Gemfile":         "java minimal",
		"Cargo.toml":                          "rust minimal",
		"composer.json package.json":          "php node",
		"mix.exs":                             "elixir minimal",
		"package.json backend/pyproject.toml": "python node",
	} {
		code, _ := checkout(strings.Fields(files)...)
		assert.Check(t, cmp.Equal(Detect(code, "")+" "+DetectAsFirstRelease(code), want), files)
	}
	code, _ := checkout("go.mod", "apps/shop/Gemfile")
	assert.Equal(t, Detect(code, "apps/shop"), "ruby")
}

func TestTheVersionComesFromTheRepository(t *testing.T) {
	for _, c := range []struct {
		want  string
		files []string
	}{
		{"node:20.11.1-slim", []string{"package.json", ".nvmrc=v20.11.1\n"}},
		{"node:20-slim", []string{"package.json", ".nvmrc=\ufeff# ours\r\nlts/Iron\r\n"}},
		{"node:18-slim", []string{".node-version=\xff\xfe1\x008\x00\r\x00\n\x00"}},
		{"node:24-slim", []string{`package.json={"engines": {"npm": "10", "node": ">=23"}}`}},
		{"", []string{`package.json={"engines": {"node": ">=18 <23"}}`}},
		{"", []string{"package.json", ".nvmrc=lts/*"}},
		{"node:20-slim ruby:3.2.2", []string{"Gemfile", "package.json", ".tool-versions=nodejs 20 # old\nruby 3.2.2\n"}},
		{"ruby:3.3.5", []string{"Gemfile=ruby '3.1.0'", ".ruby-version=ruby-3.3.5"}},
		{"ruby:3.1.0", []string{"Gemfile=ruby '3.1.0'"}},
		{"ruby:3.1", []string{"Gemfile=ruby '>= 2.5.0', '< 3.2.0'"}},
		{"ruby:3.2", []string{`Gemfile=ruby "~> 3.2.0"`}},
		{"", []string{`Gemfile=ruby "~> 3.2"`}},
		{"python:3.12-slim", []string{`pyproject.toml=requires-python = ">=3.12,<3.13"`}},
		{"python:3.11-slim", []string{`pyproject.toml=requires-python = "==3.11.*"`}},
		{"golang:1.25.3", []string{"go.mod", "mise.toml=[tools]\ngo = { version = \"1.25.3\" }"}},
		{"maven:3-eclipse-temurin-17", []string{"pom.xml=<java.version>17</java.version>", "build.gradle"}},
		{"maven:3-eclipse-temurin-8", []string{"pom.xml=<maven.compiler.source>1.8</maven.compiler.source>"}},
		{"maven:3-eclipse-temurin-21", []string{"pom.xml", ".tool-versions=java temurin-19.0.2+7"}},
		{"gradle:jdk17", []string{"build.gradle.kts=languageVersion = JavaLanguageVersion.of(17)"}},
		{"gradle:jdk11", []string{"build.gradle=sourceCompatibility = JavaVersion.VERSION_11"}},
		{"rust:1.85.0", []string{"Cargo.toml", "rust-toolchain.toml=[toolchain]\nchannel = \"1.85.0\""}},
		{"", []string{"Cargo.toml", "rust-toolchain=nightly-2025-01-01"}},
		{"php:8.1-cli", []string{`composer.json={"require": {"php": "^8.1"}, "config": {"platform": {"php": "8.1.0"}}}`}},
		{"php:7.4-cli", []string{`composer.json={"require": {"php": "^7.2|^7.4"}}`}},
		{"elixir:1.17.3-otp-27", []string{"mix.exs", ".tool-versions=erlang 27.1\nelixir 1.17.3-otp-27"}},
		{"elixir:1.16", []string{`mix.exs=elixir: "~> 1.16.1",`}},
	} {
		needs := inspect(c.files...)
		assert.Check(t, cmp.Equal(strings.Join(slices.Sorted(maps.Values(needs.Images)), " "), c.want), "%q", c.files)
		assert.Check(t, cmp.Len(needs.Notices, 0), "%q", c.files)
	}
}

func TestAVersionThatHasNoImageIsNamed(t *testing.T) {
	for _, version := range []string{"jruby-9.4.0.0", "evil/image:1", "3.3@sha256:0"} {
		needs := inspect("Gemfile", ".ruby-version="+version)
		assert.Check(t, cmp.Len(needs.Images, 0))
		assert.Check(t, cmp.Contains(strings.Join(needs.Notices, ""), "variables: {SANDBOX_RUBY_IMAGE: IMAGE}"))
	}
}

func TestWhichFoldersBecomeVolumes(t *testing.T) {
	for files, want := range map[string]string{
		"package.json apps/web/package.json test/fixtures/a/package.json": "[apps/web/node_modules node_modules] [] []",
		"Gemfile package.json":                          "[node_modules] [] [toolchain/node.yaml]",
		"go.mod ui/package.json":                        "[ui/node_modules] [] [toolchain/go.yaml toolchain/node.yaml]",
		"pom.xml build.gradle core/pom.xml":             "[core/target target] [] []",
		"build.gradle core/build.gradle build/tool.xml": "[.gradle core/build] [build] [java/gradle.yaml]",
		"Cargo.toml crates/a/Cargo.toml":                "[target] [] []",
		"backend/mix.exs":                               "[backend/_build backend/deps] [] []",
		"composer.json vendor/kept.php":                 "[] [vendor] []",
	} {
		needs := inspect(strings.Fields(files)...)
		assert.Check(t, cmp.Equal(fmt.Sprint(needs.Folders, needs.Tracked, needs.Overlays), want), files)
	}
}

func TestWhatTheWorkspaceLacksIsNamed(t *testing.T) {
	assert.Check(t, cmp.Contains(inspect("Cargo.toml", "pyproject.toml").Notices[0], "`template: rust`"))

	files := []string{packageFile}
	for n := range 2 * maxFolders {
		files = append(files, fmt.Sprintf("packages/%03d/package.json", n))
	}
	needs := inspect(files...)
	assert.Check(t, cmp.Len(needs.Folders, maxFolders))
	assert.Check(t, cmp.Contains(needs.Notices[0], "From packages/099/node_modules on"))
}
