package toolchain

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func TestInstallFor(t *testing.T) {
	for files, want := range map[string]string{
		"README.md":                             " <- ",
		"deps.edn package.json":                 " <- ",
		"package.json":                          "npm install --no-package-lock <- **/package.json",
		"package.json package-lock.json .npmrc": "npm ci <- package-lock.json **/package.json .npmrc",
		"package.json pnpm-lock.yaml patches/a": "corepack pnpm install --frozen-lockfile <- pnpm-lock.yaml **/package.json patches",
		"package.json yarn.lock .yarnrc.yml":    "corepack yarn install --immutable <- yarn.lock .yarnrc.yml **/package.json",
		"go.mod go.sum":                         "go mod download <- go.mod go.sum",
		"Cargo.toml core/Cargo.toml":            "cargo fetch <- **/Cargo.toml",
		"backend/Gemfile backend/Gemfile.lock package.json package-lock.json": "(cd backend && bundle install) && npm ci <- " +
			"backend/Gemfile backend/Gemfile.lock package-lock.json **/package.json",
	} {
		code, tracked := checkout(strings.Fields(files)...)
		install := InstallFor(Detect(code, ""), tracked)
		assert.Equal(t, install.Run+" <- "+strings.Join(install.Inputs, " "), want, files)
	}
}
